"""The events that wait for their photos, kept in the `backlog` topic so that they survive any crash.

An event enters it in the transaction that consumes the event, and leaves it in the one that writes the
article or its dead letter. So events can finish in any order, and each does exactly once. Every change
here returns the records that make it durable.
"""

from collections import Counter, OrderedDict
from collections.abc import Iterable
from contextlib import suppress

from infra.diskmap import DiskMap
from infra.kafka.records import Output, Record, post
from infra.photo_files import photo_host
from pipeline.intake.schedule import Job
from schemas import topics
from schemas.records import AcceptedEvent, DeadLetter
from schemas.revisions import time_of

REPORTED_HEADER = "reported"


def receipt(origin: str, partition: int, outcome: topics.Outcome) -> Output:
    """Every accepted event ends in one, which is how `onboard` knows that it is through."""
    return Output(topics.BACKLOG, origin, None, {topics.OUTCOME_HEADER: outcome}, partition)


class Backlog:
    def __init__(self, log: Iterable[Record] = ()) -> None:
        self.jobs: dict[str, Job] = {}
        self.unreported: Counter[int] = Counter()  # by partition; the others show as dead letters
        self._arrivals: OrderedDict[str, None] = OrderedDict()  # the origins of those
        self._events = DiskMap()
        for record in log:
            if record.value:
                self.enter(AcceptedEvent.model_validate_json(record.value), record.partition)
                self._mark(self.jobs[record.key], reported=REPORTED_HEADER in record.headers)
            elif record.key in self.jobs:
                self._drop(self.jobs[record.key])

    def event(self, job: Job) -> AcceptedEvent:
        return AcceptedEvent.model_validate_json(self._events.get(job.origin) or "")

    def waiting_since(self) -> float | None:
        """Of the first event that does not show as a dead letter. Safe from another thread."""
        with suppress(StopIteration, RuntimeError):  # it is empty, or has just changed
            return time_of(next(iter(self._arrivals))).timestamp()
        return None

    def enter(self, accepted: AcceptedEvent, partition: int) -> Output:
        """An event that is here already has been replayed, which cleared its dead letter."""
        origin, lane = accepted.origin, photo_host(accepted.event.images)
        if origin not in self.jobs:
            self.jobs[origin] = Job(origin, accepted.event.article_id, partition, lane)
            self.unreported[partition] += 1
        self._mark(self.jobs[origin], reported=False)
        self._events[origin] = text = accepted.model_dump_json(exclude_defaults=True)
        return Output(topics.BACKLOG, origin, text.encode(), partition=partition)

    def report(self, job: Job, reason: str) -> list[Output]:
        """Shows the event as a dead letter, while it stays here to be tried again."""
        self._mark(job, reported=True)
        text = (self._events.get(job.origin) or "").encode()
        marked = Output(topics.BACKLOG, job.origin, text, {REPORTED_HEADER: "1"}, job.partition)
        return [marked, self._letter(job, reason, retrying=True)]

    def refuse(self, job: Job, reason: str) -> list[Output]:
        outputs = [self._letter(job, reason, retrying=False), receipt(job.origin, job.partition, "refused")]
        self._drop(job)
        return outputs

    def finish(self, job: Job, outcome: topics.Outcome) -> list[Output]:
        cleared = [Output(topics.DEAD_LETTERS, job.origin, None)] if job.reported else []
        self._drop(job)
        return [*cleared, receipt(job.origin, job.partition, outcome)]

    def _letter(self, job: Job, reason: str, retrying: bool) -> Output:
        event = self.event(job).event
        letter = DeadLetter(
            origin=job.origin,
            article_id=event.article_id,
            stage="intake",
            reason=reason,
            event=event.to_json().decode(),
            retrying=retrying,
        )
        return post(letter)

    def _mark(self, job: Job, reported: bool) -> None:
        self.unreported[job.partition] += job.reported - reported
        job.reported = reported
        if reported:
            self._arrivals.pop(job.origin, None)
        else:
            self._arrivals[job.origin] = None

    def _drop(self, job: Job) -> None:
        self.unreported[job.partition] -= not job.reported
        self._arrivals.pop(job.origin, None)
        self._events.discard(job.origin)
        del self.jobs[job.origin]
