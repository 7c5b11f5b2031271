"""A Milvus collection of vectors by article."""

import logging
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import grpc
from pymilvus import DataType, MilvusClient, MilvusException

from infra.embedded.state import server_address
from infra.errors import depending_on
from infra.formats import FORMAT_PROPERTY, check_format
from infra.settings import Settings
from schemas import limits
from schemas.records import FORMAT

TIMEOUT = 30
# Lite gives every collection the id 0, so we keep one of our own.
IDENTITY = "fashiondna.identity"

logging.getLogger("pymilvus").setLevel(logging.CRITICAL)  # it logs a traceback for each error that it raises
logging.getLogger("pymilvus.decorators").disabled = True

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def literal(text: str) -> str:
    """Text as a string in a filter. Lite has no filter parameters."""
    return f'"{text.translate(_ESCAPES)}"'


def collection_name(prefix: str, version: str) -> str:
    """Only letters, digits and underscores are allowed, and two versions must not meet."""
    return f"{prefix}_" + re.sub(r"[^A-Za-z0-9]", lambda other: f"_{ord(other[0]):x}", version)


def _among(article_ids: Iterable[str]) -> str:
    return f"article_id in [{', '.join(map(literal, article_ids))}]"


class Collection(ABC):
    """Rows have `article_id` and `embedding`. Every method raises UnavailableError while Milvus is down."""

    def __init__(self, settings: Settings, name: str, dimensions: int, metric: str = "COSINE") -> None:
        self.settings, self.name = settings, name
        self.address = server_address(settings, "milvus")
        self._dimensions, self._metric = dimensions, metric

    @abstractmethod
    def _add_fields(self, schema: Any) -> None:
        """Those beside the id and the vector."""

    @cached_property
    def _client(self) -> Any:
        token, database = self.settings.milvus_token.get_secret_value(), self.settings.milvus_database
        options = {
            "grpc.max_reconnect_backoff_ms": 1000,  # not two minutes, after the server has restarted
            "grpc.keepalive_permit_without_calls": False,  # Lite hangs up on an idle client that pings
        }
        return MilvusClient(self.address, token=token, db_name=database, timeout=5, grpc_options=options)

    def _reachable(self) -> AbstractContextManager[None]:
        return depending_on("Milvus", MilvusException, grpc.RpcError)

    def _call(self, method: str, *args: Any, **options: Any) -> Any:
        with self._reachable():
            return getattr(self._client, method)(self.name, *args, timeout=TIMEOUT, **options)

    def exists(self) -> bool:
        return bool(self._call("has_collection"))

    def open(self) -> str:
        """Creates and loads the collection as needed. Returns an id that changes when it is made anew."""
        if not self.exists():
            self._create()
        description = self._call("describe_collection")
        check_format(f"the collection {self.name}", description["properties"].get(FORMAT_PROPERTY))
        if not self._call("list_indexes"):
            indexes = MilvusClient.prepare_index_params()
            # On Lite an exact scan is quick enough, and building graphs would compete with the worker.
            kind = "AUTOINDEX" if self.settings.milvus else "FLAT"
            indexes.add_index("embedding", index_type=kind, metric_type=self._metric)
            self._call("create_index", indexes)
        if self._call("get_load_state")["state"].name != "Loaded":
            self._call("load_collection")
        return str(description["collection_id"] or description["properties"][IDENTITY])

    def _create(self) -> None:
        schema = MilvusClient.create_schema(auto_id=False)
        schema.add_field("article_id", DataType.VARCHAR, is_primary=True, max_length=4 * limits.ID_LENGTH)
        schema.add_field("embedding", DataType.FLOAT_VECTOR, dim=self._dimensions)
        self._add_fields(schema)
        properties = {IDENTITY: uuid.uuid4().hex, FORMAT_PROPERTY: str(FORMAT)}
        self._call("create_collection", schema=schema, properties=properties, consistency_level="Strong")

    def replace(self, rows: Sequence[dict[str, Any]], removed: Sequence[str] = ()) -> None:
        """No article may appear twice: a server doubles or refuses a key that one request repeats."""
        if removed:
            self._call("delete", filter=_among(removed))
        if rows:
            self._call("upsert", list(rows))

    def count(self) -> int:
        return int(self._call("query", filter="", output_fields=["count(*)"])[0]["count(*)"])

    def get(self, article_ids: Sequence[str], fields: Sequence[str]) -> list[dict[str, Any]]:
        return list(self._call("query", filter=_among(article_ids), output_fields=list(fields)))

    def search(
        self, vectors: Sequence[Sequence[float]], limit: int, condition: str, fields: Sequence[str]
    ) -> list[list[tuple[float, Any]]]:
        """For each vector, scores with their rows, best first. Many vectors cost little more than one."""
        found = self._call("search", list(vectors), filter=condition, limit=limit, output_fields=list(fields))
        return [[(hit["distance"], hit["entity"]) for hit in hits] for hits in found]

    def drop(self) -> None:
        if self.exists():
            self._call("drop_collection")
