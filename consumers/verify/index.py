"""A version's Milvus collection, as a copy."""

import shutil
import time
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from consumers.verify.copies import CurrentRows, DamagedError
from consumers.verify.ledger import STORED
from infra.embedded.state import running_state
from infra.errors import UnavailableError, one_line
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.stores.index import TEXT_FIELDS, Index, index_row
from infra.stores.milvus import TIMEOUT, literal

FIELDS = ["article_id", "embedding", *TEXT_FIELDS, "attributes", "details"]
# A search waits behind each request on Milvus Lite, but each page of ids costs it a scan.
ROWS_AT_ONCE, IDS_AT_ONCE = 400, 16_000
RESTART_SECONDS = 60


def _digest(row: Mapping[str, Any]) -> int:
    fields = orjson.dumps([row[name] for name in FIELDS if name != "embedding"], option=orjson.OPT_SORT_KEYS)
    return int.from_bytes(blake2b(fields + array("f", row["embedding"]).tobytes(), digest_size=8).digest())


def _listed(rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame([(row["article_id"], _digest(row)) for row in rows], STORED, orient="row")


class IndexCopy(Index, CurrentRows):
    def __init__(self, kafka: Kafka, version: str) -> None:
        super().__init__(kafka.settings, version)
        self.kafka, self.group, self.title = kafka, groups.indexer(version), f"index of {version}"

    def identity(self) -> str | None:
        try:
            return self._identity()
        except UnavailableError:
            # An outside Milvus may be short of nodes or slow to load, and is not ours to judge.
            if not self._embedded_folder() or not self._server_answers():
                raise
        try:  # it may have been restarting
            return self._identity()
        except UnavailableError as error:
            if not self._server_answers():
                raise
            raise DamagedError(one_line(error.__cause__ or error)) from None

    def _identity(self) -> str | None:
        if not self._call("has_collection"):
            return None
        if (folder := self._embedded_folder()) and not (folder / "schema.json").exists():
            # Lite goes on answering from memory, until it is restarted.
            raise DamagedError(f"its files in {folder} are gone")
        return self.open()

    def _server_answers(self) -> bool:
        """Asks for a collection that is not there, since even listing them opens each."""
        with suppress(UnavailableError), self._reachable():
            self._client.has_collection("absent", timeout=TIMEOUT)
            return True
        return False

    def listed(self, records: Sequence[Any]) -> pl.DataFrame:
        return _listed(map(index_row, records))

    def stored(self) -> Iterator[pl.DataFrame]:
        # pymilvus's own iterator puts the last id into its next filter unescaped.
        condition = ""
        while found := self._call("query", condition, ["article_id"], limit=IDS_AT_ONCE, iterator="True"):
            ids = sorted({row["article_id"] for row in found})
            for start in range(0, len(ids), ROWS_AT_ONCE):
                yield _listed(self.get(ids[start : start + ROWS_AT_ONCE], FIELDS))
            condition = f"article_id > {literal(ids[-1])}"

    def put(self, records: Sequence[Any], removed: Sequence[str]) -> None:
        self.open()
        for start in range(0, max(len(records), len(removed)), ROWS_AT_ONCE):
            self.write(records[start : start + ROWS_AT_ONCE], removed[start : start + ROWS_AT_ONCE])

    def discard_damage(self) -> None:
        """Restarts the embedded server without the collection. The indexer fills a new one from the log."""
        folder, state = self._embedded_folder(), running_state(self.settings)
        if not folder or not state or not (server := state.children["milvus"].process.find()):
            return
        server.suspend()  # or it could write there again
        shutil.rmtree(folder, ignore_errors=True)
        server.kill()  # and the supervisor starts another
        deadline = time.monotonic() + RESTART_SECONDS
        while not self._server_answers() and time.monotonic() < deadline:
            time.sleep(0.2)

    def _embedded_folder(self) -> Path | None:
        state = running_state(self.settings)
        if self.settings.milvus or self.settings.milvus_database != "default":
            return None
        if not state or "milvus" not in state.children:
            return None
        return self.settings.folder("milvus") / "data" / "collections" / self.name
