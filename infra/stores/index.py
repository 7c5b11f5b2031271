"""The index: a Milvus collection for each model version, and the alias that follows the live one."""

from collections.abc import Sequence
from typing import Any

from pymilvus import DataType

from infra.errors import UnavailableError
from infra.settings import Settings
from infra.stores.milvus import TIMEOUT, Collection, collection_name
from schemas import limits
from schemas.records import DIMENSIONS, Embedding

ALIAS = "articles"
# Milvus counts bytes, and a character has up to four.
TEXT_FIELDS = {
    "model_version": 64,
    "revision": 64,
    "title": 4 * limits.TEXT_LENGTH,
    "style_id": 4 * limits.ID_LENGTH,
    "source": 4 * limits.ID_LENGTH,
}


def index_row(record: Embedding) -> dict[str, Any]:
    # Every field is always given: Lite fills missing ones from the row that an upsert replaces.
    return {
        "article_id": record.article_id,
        "embedding": record.embedding,
        **{name: getattr(record, name) or "" for name in TEXT_FIELDS},
        "attributes": record.attributes,
        "details": {"price": record.price, "url": record.url, "photo": record.photos[0]},
    }


class Index(Collection):
    def __init__(self, settings: Settings, version: str) -> None:
        super().__init__(settings, collection_name(ALIAS, version), DIMENSIONS)
        self.version = version

    def _add_fields(self, schema: Any) -> None:
        for name, length in TEXT_FIELDS.items():
            schema.add_field(name, DataType.VARCHAR, max_length=length)
        schema.add_field("attributes", DataType.JSON)
        schema.add_field("details", DataType.JSON)

    def has_alias(self) -> bool:
        return ALIAS in self._call("list_aliases")["aliases"]

    def take_alias(self) -> None:
        if self.has_alias():
            return
        try:
            with self._reachable():
                self._client.alter_alias(self.name, ALIAS, timeout=TIMEOUT)
        except UnavailableError:
            self._call("create_alias", ALIAS)

    def write(self, records: Sequence[Embedding], withdrawn: Sequence[str]) -> None:
        self.replace([index_row(record) for record in records], withdrawn)

    def derived(self) -> list[str]:
        """Collections that consumers have made from this one, named `<name>__<anything>`."""
        with self._reachable():
            names = self._client.list_collections(timeout=TIMEOUT)
        return [name for name in names if name.startswith(f"{self.name}__")]

    def drop(self) -> None:
        with self._reachable():
            for name in self.derived():
                self._client.drop_collection(name, timeout=TIMEOUT)
        super().drop()
