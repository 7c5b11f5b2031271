"""The article tower's vectors in Milvus. Each fit has a collection, since two fits' vectors cannot be compared."""

from collections.abc import Sequence
from typing import Any

from consumers.recommend.events import Array
from consumers.recommend.model import Model
from consumers.recommend.networks import TASTE, TREND
from infra.settings import Settings
from infra.stores.index import Index
from infra.stores.milvus import Collection

ROWS_AT_ONCE = 2000
PURPOSE = "__recommend_"


class Candidates(Collection):
    def __init__(self, settings: Settings, version: str, fit_id: str) -> None:
        self._index = Index(settings, version)
        super().__init__(settings, f"{self._index.name}{PURPOSE}{fit_id}", TASTE + TREND, "IP")

    def _add_fields(self, schema: Any) -> None:
        """None: stock and withdrawals change too often to be kept here."""

    def check(self) -> None:
        """Raises UnavailableError while Milvus is down."""
        self._call("has_collection")

    def write(self, ids: Sequence[str], vectors: Array, removed: Sequence[str] = ()) -> None:
        rows = zip(ids, vectors.tolist(), strict=True)
        self.replace([{"article_id": key, "embedding": vector} for key, vector in rows], removed)

    def fill(self, model: Model) -> None:
        """With the articles as they were at the fit."""
        withdrawn, vectors = set(model.notes["withdrawn"]), model.vectors(model.articles)
        rows = [row for row, key in enumerate(model.articles.ids) if key not in withdrawn]
        for start in range(0, len(rows), ROWS_AT_ONCE):
            part = rows[start : start + ROWS_AT_ONCE]
            self.write([model.articles.ids[row] for row in part], vectors[part])
        self._call("flush")  # Lite scans rows that are not flushed many times slower

    def nearest(self, customers: Array, limit: int) -> list[list[str]]:
        found = self._call("search", customers.tolist(), limit=limit)
        return [list(hits.ids) for hits in found]

    def drop_earlier(self) -> None:
        """A later one may belong to a fit that is under way."""
        for name in self._index.derived():
            if PURPOSE in name and name < self.name:
                Candidates(self.settings, self._index.version, name.partition(PURPOSE)[2]).drop()
