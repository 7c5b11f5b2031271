"""Fashion space as Milvus holds it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from consumers.search.space import OWN_FIELDS, Card, Conditions, Hit, Space, Vectors, by_name
from infra.stores.index import Index
from infra.stores.milvus import literal

TEXTS = ("title", "style_id", "source")
CARD_FIELDS = ("article_id", *TEXTS, "attributes", "details")


def to_filter(conditions: Conditions) -> str:
    def test(name: str, value: str) -> str:
        if name in OWN_FIELDS:
            return f"{name} == {literal(value)}"
        return f"json_contains(attributes[{literal(name)}], {literal(value)})"

    return " and ".join(
        f"({' or '.join(test(name, value) for value in values)})"
        for name, values in by_name(conditions).items()
    )


def _card_fields(row: Any) -> dict[str, Any]:
    texts = {name: row[name] or None for name in TEXTS}
    return {"article_id": row["article_id"], "attributes": row["attributes"], **texts, **row["details"]}


class IndexedSpace(Space):
    def __init__(self, index: Index) -> None:
        self._index = index

    def cards(self, article_ids: Sequence[str]) -> dict[str, Card]:
        return {row["article_id"]: Card(**_card_fields(row)) for row in self._rows(article_ids, CARD_FIELDS)}

    def vectors(self, article_ids: Sequence[str]) -> dict[str, Vectors]:
        rows = self._rows(article_ids, ["article_id", "embedding"])
        return {row["article_id"]: np.array(row["embedding"], np.float32) for row in rows}

    def nearest(self, vectors: Vectors, k: int, conditions: Conditions = ()) -> list[list[Hit]]:
        if not len(vectors):
            return []
        found = self._index.search(vectors.tolist(), k, to_filter(conditions), CARD_FIELDS)
        return [[Hit(**_card_fields(row), score=score) for score, row in hits] for hits in found]

    def _rows(self, article_ids: Sequence[str], fields: Sequence[str]) -> list[Any]:
        rows = {row["article_id"]: row for row in self._index.get(article_ids, fields)} if article_ids else {}
        return [rows[article_id] for article_id in article_ids if article_id in rows]
