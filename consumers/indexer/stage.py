"""The indexer. Writing a batch twice changes nothing, so it writes first and commits after."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from infra.errors import UnavailableError
from infra.kafka import groups
from infra.kafka.changes import last_changes
from infra.kafka.loop import Stage
from infra.kafka.reading import read_topic
from infra.kafka.records import Output, Record
from infra.service import Context
from infra.stores.index import Index

CHECK_SECONDS = 1
# Bounds a request's size, and how long a search waits behind it on Milvus Lite.
SHARE_RECORDS = 400
WRITERS = 2


class Indexer(Stage):
    batch_size = 6000
    can_wait = True

    def __init__(self, context: Context, version: str) -> None:
        self.group = groups.indexer(version)
        self._context = context
        self._index = Index(context.settings, version)
        self._identity = ""
        self._checked = 0.0
        self._uncommitted: list[Record] = []

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        """An offset counts only for the collection that it was noted for, so a new one replays the log."""
        self._identity = self._index.open()
        self._check()
        self._repair()
        return {partition: 0 for partition, note in notes.items() if note != self._identity}

    def note(self, partition: int) -> str:
        return self._identity

    def gather_seconds(self) -> float:
        return 0.02

    def due_in(self) -> float:
        return self._checked + CHECK_SECONDS - time.monotonic()

    def process(self, batch: list[Record]) -> list[Output]:
        if self.due_in() <= 0:
            self._check()
        self._uncommitted = batch
        return self._write(batch)

    def committed(self) -> None:
        self._uncommitted = []

    def close(self) -> None:
        """A replica that is being removed gets no later start in which to repair."""
        with suppress(UnavailableError), self._context.kafka.reachable():
            self._repair()

    def _write(self, batch: list[Record]) -> list[Output]:
        """In shares that have no article in common, so that we prepare one while Milvus takes another."""
        shares: list[list[Record]] = [[] for _ in range(len(batch) // SHARE_RECORDS + 1)]
        for record in batch:
            shares[hash(record.key) % len(shares)].append(record)
        with ThreadPoolExecutor(WRITERS) as pool:  # none is left running after a failure
            return [letter for letters in pool.map(self._write_share, shares) for letter in letters]

    def _write_share(self, share: list[Record]) -> list[Output]:
        changes = last_changes(share, self.group)
        self._index.write(changes.records, changes.withdrawn)
        return changes.letters

    def _check(self) -> None:
        """Milvus may have restarted, with the collection unloaded or gone."""
        if self._index.open() != self._identity:
            raise UnavailableError(f"the collection {self._index.name} is new, and is being filled again")
        if self._context.switch.live == self.group.version:
            self._index.take_alias()
        self._checked = time.monotonic()

    def _repair(self) -> None:
        """Milvus cannot fence us: a batch whose commit was refused may have overwritten its new owner's rows.

        So write those articles' latest records, until the log has none newer.
        """
        articles = {record.key for record in self._uncommitted}
        starts = {record.partition: record.offset for record in reversed(self._uncommitted)}
        while starts:
            latest = {}
            for record in read_topic(self._context.kafka, self.group.source, dict(starts)):
                starts[record.partition] = record.offset + 1
                if record.key in articles:
                    latest[record.key] = record
            if not latest:
                break
            self._write(list(latest.values()))
        self._uncommitted = []
