"""Articles' attributes, cleaned into designs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from consumers.design.genes import Values, is_numeric
from consumers.design.rules import gene_key
from consumers.design.snapshot import Snapshot
from infra.attributes import CATEGORY
from infra.stores.catalogue import vectors_of
from infra.stores.lake import of_version
from schemas import tables

BLANKS = {"", "null", "n/a", "nan", "unknown", "-", "?"}
# By gene key. They tell articles apart, or how they sold, but are nothing that a designer draws.
NOT_DESIGN = re.compile(
    r"(article|product|item|style|variant|dress|group|parent)?(id|sku|code|number|name|title|handle)|ean|gtin|upc|mpn"
    r"|barcode|sizes?|.*(description|url|link|date)|rating|reviews?|recommendation|stock|qty|quantity|status"
    r"|availability|condition|published|tags"
)
SURE_TAG = 0.5
MOST_NAMES = 30  # an attribute with more values, and a new one for every other article, is free text

Corrections = Mapping[tuple[str, ...], Sequence[str]]  # by article and attribute


@dataclass(frozen=True)
class Catalogue:
    ids: list[str]
    designs: list[dict[str, Values]]
    categories: list[tuple[str, str] | None]  # the attribute's name, and its value
    vectors: NDArray[np.float32]


def read_catalogue(
    snapshot: Snapshot, version: str, corrections: Corrections, ignored: Iterable[str]
) -> Catalogue:
    """Staff's corrections beat the shop's attributes, and predicted tags fill the gaps that are left."""
    columns = ["article_id", "attributes", "tags", "embedding"]
    found = snapshot.query(f"SELECT {', '.join(columns)} FROM embeddings WHERE {of_version(version)}")
    found = found.cast(pa.schema(map(tables.EMBEDDINGS.schema.field, columns))).sort_by("article_id")
    ids: list[str] = found["article_id"].to_pylist()
    designs: list[dict[str, Values]] = []
    guesses: list[dict[str, Values]] = []
    spelling: dict[str, str] = {}
    for batch in found.select(["attributes", "tags"]).to_batches(4096):
        designs += [_design(pairs or (), spelling) for pairs in batch["attributes"].to_pylist()]
        guesses += [_sure_tags(tags or ()) for tags in batch["tags"].to_pylist()]
    # The shop's own word for the category is looked for before any that a model predicts.
    category_keys = sorted(map(gene_key, CATEGORY), key=lambda key: key not in spelling)
    designs = [
        _design(guess.items(), spelling) | design for design, guess in zip(designs, guesses, strict=True)
    ]
    rows = {article_id: row for row, article_id in enumerate(ids)}
    for (article_id, name), values in corrections.items():
        if article_id in rows:
            designs[rows[article_id]].pop(gene_key(name), None)
            designs[rows[article_id]] |= _design([(name, values)], spelling)
    categories = _take_categories(designs, category_keys, spelling)
    kept = _genes(designs) - set(map(gene_key, ignored))
    designs = [{spelling[key]: values for key, values in design.items() if key in kept} for design in designs]
    return Catalogue(ids, designs, categories, vectors_of(found))


def _design(attributes: Iterable[tuple[str, Sequence[str]]], spelling: dict[str, str]) -> dict[str, Values]:
    """By key. Notes in `spelling` how each name was first written."""
    design = {}
    for name, values in attributes:
        if known := tuple(value.strip() for value in values or () if value.strip().casefold() not in BLANKS):
            spelling.setdefault(key := gene_key(name), name)
            design[key] = known
    return design


def _sure_tags(tags: Sequence[Mapping[str, Any]]) -> dict[str, Values]:
    """Each attribute's best value, which the model lists first."""
    return {tag["name"]: (tag["value"],) for tag in reversed(tags) if tag["confidence"] >= SURE_TAG}


def _take_categories(
    designs: list[dict[str, Values]], keys: list[str], spelling: Mapping[str, str]
) -> list[tuple[str, str] | None]:
    """Removes each design's category from it. Values that differ only in case are one category."""
    known: dict[str, tuple[str, str]] = {}
    categories: list[tuple[str, str] | None] = []
    for design in designs:
        if key := next((key for key in keys if key in design), None):
            value = design.pop(key)[0]
            categories.append(known.setdefault(value.casefold(), (spelling[key], value)))
        else:
            categories.append(None)
    return categories


def _genes(designs: list[dict[str, Values]]) -> set[str]:
    columns = defaultdict(list)
    for design in designs:
        for key, values in design.items():
            columns[key].append(values)
    return {
        key
        for key, column in columns.items()
        if not NOT_DESIGN.fullmatch(key)
        and (len(set(chain(*column))) <= max(MOST_NAMES, sum(map(len, column)) / 2) or is_numeric(column))
    }
