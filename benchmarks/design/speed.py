"""One run on a large simulated lake. `python -m benchmarks.design.speed HOME` is the process that is timed."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from deltalake import write_deltalake

from benchmarks.design.guided import population_of
from benchmarks.design.market import SEGMENTS, History, Market
from consumers.design import archive
from consumers.design.designers import Designers
from consumers.design.job import propose
from consumers.design.rules import Audience
from consumers.design.snapshot import Snapshot
from consumers.design.study import Brief
from infra.settings import Settings
from infra.stores.lake import open_table
from schemas import tables
from schemas.records import DIMENSIONS, STARTER

ROWS_AT_ONCE = 500_000
KINDS = {"rating": 0.5, "send": 0.25, "sale": 0.15, "return": 0.05, "stock": 0.05}
FIRST_SECOND, YEAR = 1_700_000_000, 365 * 86_400


def fill(settings: Settings, articles: int, rows: int, categories: int) -> None:
    """Twelve genes, three segments and a year of feedback of every kind."""
    market, chance = Market("large", 0), np.random.default_rng(0)
    designs = chance.integers(market.sizes, size=(articles, len(market.sizes)))
    population = population_of(History(designs, np.zeros(articles, int), np.zeros((articles, SEGMENTS), int)))
    ids, liking = pa.array(population.ids), market.liking(designs, 0)
    attributes = [
        [*each.items(), ("category", [f"kind {n % categories}"])] for n, each in enumerate(population.designs)
    ]
    catalogue = {
        "article_id": ids,
        "model_version": [STARTER] * articles,
        "embedding": pa.FixedSizeListArray.from_arrays(
            population.vectors.astype(np.float32).ravel(), DIMENSIONS
        ),
        "attributes": pa.array(attributes, tables.EMBEDDINGS.schema.field("attributes").type),
    }
    _append(settings, tables.EMBEDDINGS, catalogue)
    for start in range(0, rows, ROWS_AT_ONCE):
        article, segment = chance.integers([[articles], [SEGMENTS]], size=(2, ROWS_AT_ONCE))
        kind = chance.choice(len(KINDS), ROWS_AT_ONCE, p=list(KINDS.values()))
        events = {
            "event_id": np.arange(start, start + ROWS_AT_ONCE),
            "article_id": ids.take(article),
            "occurred_at": (FIRST_SECOND + chance.integers(YEAR, size=ROWS_AT_ONCE)) * 10**6,
            "kind": pa.array(list(KINDS)).take(kind),
            "quantity": np.ones(ROWS_AT_ONCE, int),
            "segment": segment,
            "positive": pa.array(chance.random(ROWS_AT_ONCE) < liking[article, segment], mask=kind > 0),
        }
        _append(settings, tables.FEEDBACK, events)


def measure(home: Path) -> tuple[float, float, float]:
    """Seconds by the clock and of CPU, and the peak in MiB, from the start of Python to the commit in the lake."""
    began = time.monotonic()
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.design.speed", home])
    cpu, peak = map(float, printed.split())
    return time.monotonic() - began, cpu, peak


def _append(settings: Settings, table: tables.Table, columns: dict[str, object]) -> None:
    given = pa.table(columns)
    whole = {name: columns.get(name, pa.nulls(len(given))) for name in table.schema.names}
    write_deltalake(open_table(settings, table), pa.table(whole).cast(table.schema), mode="append")


if __name__ == "__main__":
    lake = Settings(home=Path(sys.argv[1]))
    archive.store(lake, propose(Snapshot(lake, {}), STARTER, Brief(Audience(segment="0")), Designers()))
    # Not getrusage, whose peak a child inherits from its parent.
    kib = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(time.process_time(), int(kib) / 1024)
