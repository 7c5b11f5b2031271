"""Comparing each store with its topic while events flow, and repairing it.

The log is listed up to where it ended at the start, once the store's writer has got that far. A difference in an
article that has a later record is the writer's work in progress, and does not count.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import polars as pl

from consumers.verify.copies import Copy, DamagedError
from consumers.verify.index import IndexCopy
from consumers.verify.lake import ArticleTable, FeedbackTable
from consumers.verify.ledger import LOGGED, STORED, Listing, differences
from infra.errors import UnavailableError
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.switch import read_switch
from schemas import tables

REPAIR_ROUNDS = 4
PROBLEMS = ("missing", "wrong", "doubled", "extra")


@dataclass(frozen=True)
class Finding:
    store: str
    rows: int = 0
    differences: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(schema={"key": str, "problem": str})
    )
    damage: str | None = None
    stalled: str | None = None  # why the differences may only be what the writer has yet to do
    repaired: str | None = None

    @property
    def agrees(self) -> bool:
        return not self.damage and self.differences.is_empty()

    def counts(self) -> dict[str, int]:
        return {problem: int((self.differences["problem"] == problem).sum()) for problem in PROBLEMS}

    def summary(self) -> str:
        counts = ", ".join(f"{n:,} {problem}" for problem, n in self.counts().items() if n)
        return f"damaged: {self.damage}" if self.damage else counts or "ok"


def copies(kafka: Kafka) -> Iterator[Copy]:
    for version in read_switch(kafka).running:
        yield IndexCopy(kafka, version)
        yield ArticleTable(kafka, groups.lake(version), tables.EMBEDDINGS)
    yield ArticleTable(kafka, groups.SIZE_LAKE, tables.SIZE_SCORES)
    yield ArticleTable(kafka, groups.SEASON_LAKE, tables.SEASON_SCORES)
    yield FeedbackTable(kafka)


@dataclass(frozen=True)
class Checker:
    patience: float  # seconds to wait for a writer that makes no progress
    on_rows: Callable[[int], None]
    stopping: Event = field(default_factory=Event)

    def check(self, stores: Sequence[Copy], repair: bool) -> list[Finding]:
        """Two are compared at a time, since much of the index's time is spent waiting for Milvus."""
        with ThreadPoolExecutor(2) as pool:
            try:
                findings = list(pool.map(self.compare, stores))
            except BaseException:
                self.stopping.set()
                raise
        return list(map(self.repair, stores, findings)) if repair else findings

    def compare(self, copy: Copy) -> Finding:
        ends = copy.kafka.end_offsets(copy.group.source)
        try:
            stalled = self._wait_for_writer(copy, ends)
            with TemporaryDirectory() as name:
                logged = Listing(Path(name, "log"), LOGGED, map(self._counted, copy.logged(ends)))
                rows = copy.stored() if copy.identity() else iter(())
                stored = Listing(Path(name, "store"), STORED, map(self._counted, rows))
                found = copy.lasting(differences(logged, stored), ends)
        except DamagedError as error:
            return Finding(copy.title, damage=str(error))
        return Finding(copy.title, stored.rows, found.sort("key"), stalled=stalled)

    def repair(self, copy: Copy, finding: Finding) -> Finding:
        """What is left afterwards."""
        mended = []
        for _ in range(REPAIR_ROUNDS):
            if finding.agrees:
                break
            mended.append(finding.summary())
            if finding.damage:
                copy.discard_damage()
            else:
                copy.restore(finding.differences)
            # A writer that stands still has been waited for.
            finding = (replace(self, patience=0) if finding.stalled else self).compare(copy)
        return replace(
            finding, repaired="; ".join(dict.fromkeys(mended)) if finding.agrees and mended else None
        )

    def _counted(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.stopping.is_set():
            raise CancelledError
        self.on_rows(len(rows))
        return rows

    def _wait_for_writer(self, copy: Copy, ends: dict[int, int]) -> str | None:
        """Returns what is wrong where it does not arrive."""
        deadline = time.monotonic() + self.patience
        # A writer takes a moment to see that its store is gone, and until then its offsets mean nothing.
        while {place.metadata or "" for place in groups.progress(copy.kafka, copy.group)} != {
            copy.identity()
        }:
            if time.monotonic() > deadline:
                return f"{copy.group.name} is not writing to it; see `fashiondna status`"
            time.sleep(0.2)
        try:
            groups.wait_for(copy.kafka, copy.group, ends, self.patience)
        except UnavailableError as error:
            return str(error)
        return None
