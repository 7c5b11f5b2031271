"""The checker. It follows every running version, and checks the articles of the one that is live.

After a count of the articles that are due, a partition's note says how far its findings can be trusted: not at
all, for duplicates only (`COMPARED`), or also for the tags under one fit. The rest is swept again.
"""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

import structlog

from consumers.checks.checking import Checking
from consumers.checks.labelled import Labelled
from consumers.checks.learning import FEWEST_ARTICLES, learn_looks
from consumers.checks.looks import FIT, Looks
from consumers.checks.pacing import Upstream, take_the_back_seat
from infra.errors import FashionDNAError
from infra.kafka import groups
from infra.kafka.loop import Stage
from infra.kafka.reading import Tail, read_topic
from infra.kafka.records import Output, Record
from infra.service import Context
from infra.stores.objects import MissingObjectError, Objects
from pipeline.promotion.fitted import fit_key
from schemas import topics

COMPARED = "compared"
TICK_SECONDS = 0.5
ARTICLES_AT_ONCE, SKIPPED_AT_ONCE = 256, 5000
# While the stream is behind: a trickle, so that findings come even if it never catches up.
TRICKLE, TRICKLE_SECONDS = 12, 2

log = structlog.get_logger()


class Checker(Stage):
    batch_size = TRICKLE

    def __init__(self, context: Context, version: str) -> None:
        self.group = groups.checks(version)
        self._context, self._kafka, self._version = context, context.kafka, version
        self._objects, self._fit_key = Objects(context.settings), fit_key(FIT, version)
        self._upstream = Upstream(context.kafka, version)
        self._checking: Checking | None = None
        self._decisions: Tail | None = None
        self._vouched: dict[int, str] = {}
        self._fit_stamp, self._ticked = "", 0.0

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        self.close()
        self._vouched = {partition: note.partition(" ")[2] for partition, note in notes.items()}
        self.committed()
        return {}

    def note(self, partition: int) -> str:
        return f"{self.held() if partition == min(self._vouched) else 0} {self._vouched[partition]}"

    def has_new_note(self) -> bool:
        return self._noted != [*map(self.note, self._vouched)]

    def committed(self) -> None:
        self._noted = [*map(self.note, self._vouched)]

    def held(self) -> int:
        checking = self._checking  # another thread may drop it
        return len(checking.due) if checking else 0

    def gather_seconds(self) -> float:
        return TICK_SECONDS  # by then the indexer, which reads the same records, is done with them

    def due_in(self) -> float:
        return 0 if self.held() else self._ticked + TICK_SECONDS - time.monotonic()

    def process(self, batch: list[Record]) -> list[Output]:
        outputs = self._check(self._checking or self._open(), batch) if self._is_live() else None
        self._ticked = time.monotonic()
        if outputs is not None and self._is_live():  # the next version's checker may be writing by now
            return outputs
        self.close()
        self._vouched, self.batch_size = dict.fromkeys(self._vouched, ""), SKIPPED_AT_ONCE
        return []

    def close(self) -> None:
        if self._decisions:
            self._decisions.close()
        self._checking = self._decisions = None

    def _is_live(self) -> bool:
        return bool(self._vouched) and self._context.switch.live == self._version

    def _open(self) -> Checking:
        take_the_back_seat()
        kafka = self._kafka
        self._checking = checking = Checking(self.group, set(self._vouched), self._objects)
        partitions = kafka.end_offsets(self.group.source).keys()
        self._others = partitions - self._vouched.keys()  # the other replicas'
        self._read(checking, partitions)
        checking.recall(read_topic(kafka, topics.CHECKS, dict.fromkeys(self._vouched, 0)))
        self._decisions = Tail(kafka, [topics.DECISIONS])  # opened first, so that none is missed
        checking.hear(read_topic(kafka, topics.DECISIONS))
        checking.sweep([partition for partition, note in self._vouched.items() if not note], unseen=True)
        self._fit_stamp = ""
        return checking

    def _check(self, checking: Checking, batch: list[Record]) -> list[Output]:
        assert self._decisions
        is_caught_up = len(batch) < self.batch_size and not checking.due
        gives_way = bool(batch or checking.due) and self._upstream.is_busy()
        self.batch_size = TRICKLE if gives_way else ARTICLES_AT_ONCE
        time.sleep(TRICKLE_SECONDS * gives_way)

        changed = {record.key for record in batch}
        unchanged = checking.learn(batch)
        checking.press(changed, unseen=False)
        checking.press(changed - unchanged, unseen=True)
        if self._others:
            self._read(checking, self._others)
        checking.hear(self._decisions.poll(0))
        self._follow_fit(checking, may_fit=is_caught_up and 0 in self._vouched)
        outputs = checking.check(self.batch_size)
        note = "" if checking.unseen else COMPARED if checking.due else _vouching_for(checking.looks)
        self._vouched = dict.fromkeys(self._vouched, note)
        return outputs

    def _read(self, checking: Checking, partitions: Iterable[int]) -> None:
        ends = self._kafka.end_offsets(self.group.source)
        starts = {partition: checking.positions.get(partition, 0) for partition in partitions}
        records = read_topic(self._kafka, self.group.source, starts, ends)
        while some := list(islice(records, 4 * ARTICLES_AT_ONCE)):
            checking.learn(some)
            self._context.health.report(self.group.name)  # a large catalogue takes a while
        checking.positions.update((partition, ends[partition]) for partition in starts)

    def _follow_fit(self, checking: Checking, may_fit: bool) -> None:
        """Takes up a new fit, whoever made it, and makes one itself when that is due."""
        with suppress(MissingObjectError):
            if (stamp := self._objects.stamp(self._fit_key)) != self._fit_stamp:
                self._fit_stamp, stored = stamp, self._objects.get(self._fit_key)
                with suppress(FashionDNAError):  # a damaged one is replaced below
                    checking.looks = Looks.from_bytes(stored)
                fresh = _vouching_for(checking.looks)
                checking.sweep([each for each, note in self._vouched.items() if note != fresh], unseen=False)
        size = len(checking.catalogue)
        is_due = checking.looks.is_due(size) if checking.looks else size >= FEWEST_ARTICLES
        if may_fit and is_due and not self._upstream.is_busy():
            log.info("fitting the tag checks", articles=size)
            articles = (Labelled.of(vars(record), checking.verdicts) for record in checking.catalogue)
            self._objects.put(self._fit_key, learn_looks(articles).to_bytes())


def _vouching_for(looks: Looks | None) -> str:
    return f"{COMPARED}, judged by the fit of {looks.summary.fitted_at if looks else None}"
