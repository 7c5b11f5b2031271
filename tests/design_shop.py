"""A small shop with planted tastes, written straight into a lake."""

from datetime import UTC, datetime, timedelta
from itertools import product

import numpy as np
import pyarrow as pa
from deltalake import write_deltalake

from consumers.design.designers import Designers
from consumers.design.job import propose
from consumers.design.rules import Audience, Rules
from consumers.design.snapshot import Snapshot
from consumers.design.study import Brief
from infra.stores.lake import open_table
from schemas import tables

GENES = {
    "Color": ["Red", "Blue", "Green", "Black"],
    "Neck Line": ["V", "Round", "Boat"],
    "pattern": ["Solid", "Striped", "Floral", "Dotted"],
    "fabric": ["Silk", "Cotton", "Linen", "Wool"],
}
LONG_AGO = datetime(2015, 1, 1, tzinfo=UTC)


def blouses(count=48, prefix="B", **fixed):
    """By id. A quarter of all that could be made."""
    designs = list(product(*GENES.values()))
    chosen = np.random.default_rng(0).permutation(len(designs))[:count]
    return {
        f"{prefix}{n}": {**dict(zip(GENES, designs[row], strict=True)), **fixed}
        for n, row in enumerate(chosen)
    }


def likes(*values):
    return lambda design: 0.2 + 0.6 * np.mean([value in design.values() for value in values])


def ratings(articles, liking, each=40, start=LONG_AGO, seed=0, **fields):
    chance = np.random.default_rng(seed)
    return [
        event(name, "rating", start + timedelta(n), positive=bool(chance.random() < liking(design)), **fields)
        for name, design in articles.items()
        for n in range(each)
    ]


def event(article_id, kind, occurred_at=LONG_AGO, quantity=1, **fields):
    return {
        "article_id": article_id,
        "kind": kind,
        "occurred_at": occurred_at,
        "quantity": quantity,
        **fields,
    }


def append(settings, table, rows):
    write_deltalake(open_table(settings, table), pa.Table.from_pylist(rows, table.schema), mode="append")


def fill_lake(settings, articles, events, tags=None):
    """An article's vector is the sum of its values' own."""
    rows = []
    for name, design in articles.items():
        looks = [
            np.random.default_rng(list(value.encode())).normal(size=128)
            for value in ("all", *design.values())
        ]
        vector = np.sum(looks, axis=0)
        rows.append(
            {
                "article_id": name,
                "model_version": "starter",
                "embedding": (vector / np.linalg.norm(vector)).tolist(),
                "attributes": [(key, [value]) for key, value in design.items()],
                "tags": (tags or {}).get(name, []),
            }
        )
    append(settings, tables.EMBEDDINGS, rows)
    append(settings, tables.FEEDBACK, events)


def run(settings, segment=None, season=None, designers=None, rules=None, pinned=None, **brief):
    designers = designers or Designers(rules=Rules(**(rules or {})))
    brief = Brief(Audience(segment=segment, season=season), **brief)
    return propose(Snapshot(settings, pinned or {}), "starter", brief, designers)


def share_with(proposals, *values):
    return np.mean([all([value] in each.attributes.values() for value in values) for each in proposals])
