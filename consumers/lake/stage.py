"""The lake writer. Its offsets are in the same Delta commit as the rows, so each record counts once."""

import random
import time
from collections.abc import Mapping
from contextlib import suppress

import pyarrow as pa
from deltalake import CommitProperties, Transaction, write_deltalake
from deltalake.exceptions import CommitFailedError

from infra.diskmap import DiskMap
from infra.errors import UnavailableError
from infra.kafka import groups
from infra.kafka.changes import Changes, last_changes
from infra.kafka.loop import Stage
from infra.kafka.records import Output, Record
from infra.service import Context
from infra.stores.lake import lake_reachable, open_table
from schemas import tables

CHECK_SECONDS = 5
COMMIT_ATTEMPTS = 10
COMMITS_PER_COMPACTION = 64
VACUUM_SECONDS = 600
# Every batch is a commit and at least one file, so the costlier a write, the longer the next batch gathers.
SHORTEST_GATHER, LONGEST_GATHER = 0.25, 10
GATHER_PER_MERGE_SECOND = 3


class LakeWriter(Stage):
    batch_size = 10_000

    def __init__(self, context: Context, version: str) -> None:
        self.group = groups.lake(version)
        self._settings, self._kafka, self._version = context.settings, context.kafka, version
        self._known = DiskMap()  # the articles that have a row
        self._positions: dict[int, int] = {}
        self._commits, self._rested = 0, 0.0
        self._checked = time.monotonic()
        self._vacuumed = self._checked - VACUUM_SECONDS + 30  # also on a machine that never runs for long

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        self._topic_id = self._kafka.topic_id(self.group.source)
        with lake_reachable(self._settings):
            self._table = open_table(self._settings, tables.EMBEDDINGS)
            self._positions = {partition: self._stored_position(partition) for partition in notes}
            self._known.clear()
            for rows in self._table.scan(
                columns=["article_id"], predicate=f"model_version = '{self._version}'"
            ):
                self._known.update((article_id, "") for article_id in pa.record_batch(rows)[0].to_pylist())
        self._checked = time.monotonic()
        return self._positions

    def gather_seconds(self) -> float:
        return max(self._rested - time.monotonic(), SHORTEST_GATHER)

    def due_in(self) -> float:
        return self._checked + CHECK_SECONDS - time.monotonic()

    def process(self, batch: list[Record]) -> list[Output]:
        changes = last_changes(batch, self.group)
        with lake_reachable(self._settings):
            for attempts_left in reversed(range(COMMIT_ATTEMPTS)):
                self._check_ownership()
                try:
                    if batch:
                        self._write(changes, {record.partition: record.offset + 1 for record in batch})
                    break
                except CommitFailedError:  # another replica changed the same files
                    if not attempts_left:
                        raise
                    time.sleep(random.uniform(0, SHORTEST_GATHER))
            with suppress(CommitFailedError):
                self._tidy()
        return changes.letters

    def _application(self, partition: int) -> str:
        return f"fashiondna:{self._topic_id}:{partition}"

    def _stored_position(self, partition: int) -> int:
        return self._table.transaction_version(self._application(partition)) or 0

    def _check_ownership(self) -> None:
        """Delta takes a repeated position without complaint, but refuses a commit that races this check."""
        if not self._table.is_deltatable(self._table.table_uri):
            raise UnavailableError("the embeddings table is gone, and is being filled again")
        self._table.update_incremental()
        if any(self._stored_position(partition) != ours for partition, ours in self._positions.items()):
            raise UnavailableError("another writer has moved the lake on")
        self._checked = time.monotonic()

    def _write(self, changes: Changes, positions: dict[int, int]) -> None:
        withdrawn = [article_id for article_id in changes.withdrawn if article_id in self._known]
        rows = pa.Table.from_pylist(
            [vars(record) | {"tags": list(map(vars, record.tags))} for record in changes.records]
            + [{"article_id": article_id, "model_version": self._version} for article_id in withdrawn],
            tables.EMBEDDINGS.schema,
        )
        commit = CommitProperties(
            app_transactions=[Transaction(self._application(number), at) for number, at in positions.items()]
        )
        if withdrawn or any(record.article_id in self._known for record in changes.records):
            began = time.monotonic()
            self._merge(rows, commit)
            rest = GATHER_PER_MERGE_SECOND * (time.monotonic() - began)
            self._rested = time.monotonic() + min(rest, LONGEST_GATHER)
        else:  # a merge costs more as the table grows, an append does not
            write_deltalake(self._table, rows, mode="append", commit_properties=commit)
        self._known.update((record.article_id, "") for record in changes.records)
        for article_id in withdrawn:
            self._known.discard(article_id)
        # Read back, since Delta makes no commit for a merge that changes nothing.
        self._positions |= {partition: self._stored_position(partition) for partition in positions}
        self._commits += 1

    def _merge(self, rows: pa.Table, commit: CommitProperties) -> None:
        """A row without a revision stands for a withdrawal."""
        same_article = f"old.model_version = '{self._version}' AND old.article_id = new.article_id"
        (
            self._table.merge(rows, same_article, "new", "old", streamed_exec=False, commit_properties=commit)
            .when_matched_delete("new.revision IS NULL")
            .when_matched_update_all()
            .when_not_matched_insert_all("new.revision IS NOT NULL")
            .execute()
        )

    def _tidy(self) -> None:
        """One replica does it, the owner of the first partition."""
        if 0 not in self._positions:
            return
        if self._commits >= COMMITS_PER_COMPACTION:
            self._commits = 0
            self._table.optimize.compact([("model_version", "=", self._version)])
        if time.monotonic() - self._vacuumed > VACUUM_SECONDS:
            self._vacuumed = time.monotonic()
            self._table.vacuum(dry_run=False, full=True)
