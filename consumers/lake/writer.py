"""What every lake writer does. Its offsets are in the same Delta commit as the rows, so each record counts once."""

import random
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import pyarrow as pa
from deltalake import CommitProperties, Schema, Transaction, write_deltalake
from deltalake.exceptions import CommitFailedError

from infra.errors import UnavailableError
from infra.kafka.groups import Group
from infra.kafka.loop import Stage
from infra.kafka.records import Output, Record
from infra.service import Context
from infra.stores.lake import REPAIRS, identity_of, lake_reachable, open_table, position_name
from schemas.tables import Table

COMMIT_ATTEMPTS = 10
VACUUM_SECONDS = 600


class TableWriter(Stage):
    batch_size = 10_000
    can_wait = True
    check_seconds = 5.0
    commits_per_compaction = 64
    shortest_gather = 0.2  # every batch is a commit and at least one file

    def __init__(self, context: Context, group: Group, table: Table) -> None:
        self.group = group
        self._settings, self._kafka, self._layout = context.settings, context.kafka, table
        self._positions: dict[int, int] = {}
        self._commits = 0
        self._checked = time.monotonic()
        self._vacuumed = self._checked - VACUUM_SECONDS + 30  # also on a machine that never runs for long

    @abstractmethod
    def _write(self, batch: list[Record], commit: CommitProperties) -> list[Output]:
        """In one commit. Returns the dead letters."""

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        self._topic_id = self._kafka.topic_id(self.group.source)
        with lake_reachable(self._settings):
            self._table = open_table(self._settings, self._layout)
            present = {column.name for column in self._table.schema().fields}
            wanted = Schema.from_arrow(self._layout.schema).fields
            if added := [column for column in wanted if column.name not in present]:
                self._table.alter.add_columns(added)
            self._positions = self._stored_positions(self._topic_id, notes)
            self._identity, self._repairs = (
                identity_of(self._table),
                self._table.transaction_version(REPAIRS),
            )
        self._checked = time.monotonic()
        return self._positions

    def note(self, partition: int) -> str:
        """Tells `verify` which table the group's offsets speak of."""
        return self._identity

    def gather_seconds(self) -> float:
        return self.shortest_gather

    def due_in(self) -> float:
        return self._checked + self.check_seconds - time.monotonic()

    def process(self, batch: list[Record]) -> list[Output]:
        positions = {record.partition: record.offset + 1 for record in batch}
        with lake_reachable(self._settings):
            commit = self._noting(self._topic_id, positions)
            letters = self._as_owner(lambda: self._write(batch, commit) if batch else [])
            # Read back, since Delta makes no commit for a merge that changes nothing.
            self._positions |= self._stored_positions(self._topic_id, positions)
            self._commits += bool(batch)
            with suppress(CommitFailedError):
                self._tidy()
        return letters

    def _as_owner(self, write: Callable[[], list[Output]]) -> list[Output]:
        for _ in range(COMMIT_ATTEMPTS - 1):
            self._check_ownership()
            try:
                return write()
            except CommitFailedError:  # another replica changed the same files
                time.sleep(random.uniform(0, 0.25))
        self._check_ownership()
        return write()

    def _append(self, rows: pa.Table, commit: CommitProperties) -> None:
        write_deltalake(self._table, rows, mode="append", commit_properties=commit)

    @staticmethod
    def _noting(topic_id: str, positions: Mapping[int, int]) -> CommitProperties:
        noted = [Transaction(position_name(topic_id, number), at) for number, at in positions.items()]
        return CommitProperties(app_transactions=noted)

    def _stored_positions(self, topic_id: str, partitions: Iterable[int]) -> dict[int, int]:
        stored = self._table.transaction_version
        return {partition: stored(position_name(topic_id, partition)) or 0 for partition in partitions}

    def _check_ownership(self) -> None:
        """Delta takes a repeated position without complaint, but refuses a commit that races this check."""
        if not self._table.is_deltatable(self._table.table_uri):
            raise UnavailableError(f"the {self._layout.name} table is gone, and is being filled again")
        self._table.update_incremental()
        if (
            identity_of(self._table) != self._identity
            or self._table.transaction_version(REPAIRS) != self._repairs
        ):
            raise UnavailableError(
                f"the {self._layout.name} table was replaced or repaired, and is being read again"
            )
        if self._stored_positions(self._topic_id, self._positions) != self._positions:
            raise UnavailableError("another writer has moved the lake on")
        self._checked = time.monotonic()

    def _tidy(self) -> None:
        """One replica does it, the owner of the first partition."""
        if 0 not in self._positions:
            return
        if self._commits >= self.commits_per_compaction:
            self._commits = 0
            version = self.group.version
            self._table.optimize.compact([("model_version", "=", version)] if version else None)
        if time.monotonic() - self._vacuumed > VACUUM_SECONDS:
            self._vacuumed = time.monotonic()
            self._table.vacuum(dry_run=False, full=True)
