"""Intake's stage: writes an article once its photos are stored, and only over a lower revision."""

import time
from collections.abc import Mapping
from concurrent.futures import Future

from pydantic import ValidationError

from infra.background import EventLoopThread
from infra.diskmap import DiskMap
from infra.kafka import groups
from infra.kafka.loop import BUSY_POLL_SECONDS, IDLE_POLL_SECONDS, Stage
from infra.kafka.reading import read_topic
from infra.kafka.records import Output, Record, refuse
from infra.service import Context
from infra.stores.objects import Objects
from pipeline.intake.backlog import Backlog, receipt
from pipeline.intake.failures import PhotoDelayedError, PhotoRefusedError
from pipeline.intake.photos import Renditions
from pipeline.intake.removal import Removals
from pipeline.intake.schedule import Job, Schedule
from schemas import topics
from schemas.records import AcceptedEvent, Article

RUNNING_EVENTS = 1024
# While others are still running, events that finish within this time share a transaction.
SHARING_SECONDS = 0.25


class Intake(Stage):
    group = groups.INTAKE

    def __init__(self, context: Context) -> None:
        self._settings, self._kafka = context.settings, context.kafka
        self._loop = EventLoopThread()
        self._renditions = self._loop.call(lambda: Renditions(context.settings))
        self._revisions = DiskMap()  # article to the last revision written
        self._running: dict[str, Future[list[str]]] = {}
        self._processed = 0.0
        self._objects = Objects(context.settings)
        self._removals = Removals(self._objects, self._settings.withdrawn_photo_days)
        self._take_over(Backlog())

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        self._cancel_attempts()
        beginning = dict.fromkeys(notes, 0)
        self._revisions.clear()
        self._objects.check_format()
        self._removals = Removals(self._objects, self._settings.withdrawn_photo_days)
        self._revisions.update(map(self._recall, read_topic(self._kafka, topics.ARTICLES, beginning)))
        self._removals.sort()
        self._take_over(Backlog(read_topic(self._kafka, topics.BACKLOG, beginning)))
        return {}

    def process(self, batch: list[Record]) -> list[Output]:
        # First, while every withdrawal that it knows of has been committed.
        self._removals.remove_some(lambda article_id: article_id in self._fetching())
        outputs = [output for record in batch for output in self._admit(record)]
        for origin in [origin for origin, attempt in self._running.items() if attempt.done()]:
            outputs += self._conclude(self._backlog.jobs[origin], self._running.pop(origin))
        self._processed = time.monotonic()
        for job in self._schedule.take_due(self._processed):
            outputs += self._attempt(job)
        return outputs

    def due_in(self) -> float:
        now = time.monotonic()
        done = [attempt.done() for attempt in self._running.values()]
        if any(done):
            return 0 if all(done) else min(self._processed + SHARING_SECONDS - now, BUSY_POLL_SECONDS)
        polled = BUSY_POLL_SECONDS if done else IDLE_POLL_SECONDS
        return min(self._schedule.next_due() - now, self._removals.due_in(), polled)

    def held(self) -> int:
        return self._backlog.unreported.total()

    def held_since(self) -> float | None:
        return self._backlog.waiting_since()

    def note(self, partition: int) -> str:
        return str(self._backlog.unreported[partition])

    def close(self) -> None:
        self._cancel_attempts()
        self._loop.submit(self._renditions.close()).result()

    def _recall(self, record: Record) -> tuple[str, str]:
        self._removals.note(record.key, None if record.value else record.timestamp_ms / 1000)
        return record.key, record.revision

    def _fetching(self) -> set[str]:
        return {self._backlog.jobs[origin].article_id for origin in self._running}

    def _take_over(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self._schedule = Schedule(4 * self._settings.requests_per_host, RUNNING_EVENTS)
        for job in backlog.jobs.values():
            self._schedule.add(job, 0)

    def _admit(self, record: Record) -> list[Output]:
        try:
            accepted = AcceptedEvent.model_validate_json(record.value or b"")
        except ValidationError as error:
            return [refuse(record, "intake", error)]
        if job := self._backlog.jobs.get(accepted.origin):  # replayed, so try it now
            if job.origin not in self._running:
                self._schedule.add(job, 0)
        elif self._is_superseded(accepted):
            return [receipt(accepted.origin, record.partition, "superseded")]
        elif accepted.event.withdrawn:
            tombstone = self._write(accepted, None, record.partition)
            return [tombstone, receipt(accepted.origin, record.partition, "written")]
        entered = self._backlog.enter(accepted, record.partition)
        if not job:
            self._schedule.add(self._backlog.jobs[accepted.origin], time.monotonic())
        return [entered]

    def _attempt(self, job: Job) -> list[Output]:
        accepted = self._backlog.event(job)
        if self._is_superseded(accepted):
            self._schedule.finished(job)
            return self._backlog.finish(job, "superseded")
        job.began = time.monotonic()
        storing = self._renditions.store(accepted.event.article_id, accepted.event.images)
        self._running[job.origin] = self._loop.submit(storing)
        return []

    def _conclude(self, job: Job, attempt: Future[list[str]]) -> list[Output]:
        self._schedule.finished(job)
        accepted = self._backlog.event(job)
        if self._is_superseded(accepted):  # while its photos were on their way
            return self._backlog.finish(job, "superseded")
        try:
            photos = attempt.result()
        except PhotoDelayedError as failure:
            return self._postpone(job, failure)
        except PhotoRefusedError as failure:
            return self._backlog.refuse(job, str(failure))
        article = Article(
            **accepted.event.details(), origin=accepted.origin, revision=accepted.revision, photos=photos
        )
        written = self._write(accepted, article.model_dump_json().encode(), job.partition)
        return [written, *self._backlog.finish(job, "written")]

    def _postpone(self, job: Job, failure: PhotoDelayedError) -> list[Output]:
        now = time.monotonic()
        due = job.postpone(failure, now)
        if due is None:
            return self._backlog.refuse(job, f"{failure} (given up after a day of retries)")
        self._schedule.add(job, due)
        if not job.reported and job.is_worth_reporting(failure, now):
            return self._backlog.report(job, str(failure))
        return []

    def _is_superseded(self, accepted: AcceptedEvent) -> bool:
        return accepted.revision <= (self._revisions.get(accepted.event.article_id) or "")

    def _write(self, accepted: AcceptedEvent, value: bytes | None, partition: int) -> Output:
        article_id = accepted.event.article_id
        self._revisions[article_id] = accepted.revision
        self._removals.note(article_id, None if value else time.time())
        return Output(
            topics.ARTICLES, article_id, value, {topics.REVISION_HEADER: accepted.revision}, partition
        )

    def _cancel_attempts(self) -> None:
        while self._running:
            self._running.popitem()[1].cancel()
