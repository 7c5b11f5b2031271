"""Which waiting event gets its photos fetched next."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from pipeline.intake.failures import PhotoDelayedError

# An event that has been failing for this long shows as a dead letter, while its retries go on.
REPORT_SECONDS = 10
# A host that asks us to wait is working as it should.
REPORT_THROTTLED_SECONDS = 120
GIVE_UP_SECONDS = 24 * 3600
LONGEST_PAUSE = 300


@dataclass(slots=True)
class Job:
    """Small, since a dead host can leave very many. The event itself is on disk."""

    origin: str
    article_id: str
    partition: int
    lane: str
    reported: bool = False  # it has a dead letter
    failing_since: float | None = None
    began: float = 0
    ticket: int | None = None  # of its one valid place in the schedule

    def postpone(self, failure: PhotoDelayedError, now: float) -> float | None:
        """When to try again, or None to give up. Pauses grow with the outage."""
        self.failing_since = self.failing_since or self.began
        failing = now - self.failing_since
        if failing > GIVE_UP_SECONDS:
            return None
        return now + (failure.wait or min(max(failing / 4, 1), LONGEST_PAUSE))

    def is_worth_reporting(self, failure: PhotoDelayedError, now: float) -> bool:
        patience = REPORT_THROTTLED_SECONDS if failure.wait else REPORT_SECONDS
        return failure.host_down or now + failure.wait - (self.failing_since or now) >= patience


@dataclass
class _Lane:
    waiting: list[tuple[float, int, Job]] = field(default_factory=list)  # a heap of (due, ticket, job)
    running: int = 0


class Schedule:
    """A queue for each photo host, so that a slow one holds up only its own events."""

    def __init__(self, per_lane: int, in_all: int) -> None:
        self._per_lane, self._in_all = per_lane, in_all
        self._lanes: dict[str, _Lane] = defaultdict(_Lane)
        self._running = 0
        self._tickets = count()

    def add(self, job: Job, due: float) -> None:
        """Voids any earlier place that the job had."""
        job.ticket = next(self._tickets)
        heapq.heappush(self._lanes[job.lane].waiting, (due, job.ticket, job))

    def next_due(self) -> float:
        return min(
            (lane.waiting[0][0] for lane in self._lanes.values() if self._has_room(lane)),
            default=float("inf"),
        )

    def take_due(self, now: float) -> Iterator[Job]:
        """The jobs to start now."""
        for lane in list(self._lanes.values()):
            while self._has_room(lane) and lane.waiting[0][0] <= now:
                _, ticket, job = heapq.heappop(lane.waiting)
                if ticket == job.ticket:
                    lane.running += 1
                    self._running += 1
                    yield job

    def finished(self, job: Job) -> None:
        lane = self._lanes[job.lane]
        lane.running -= 1
        self._running -= 1
        if not lane.running and not lane.waiting:
            del self._lanes[job.lane]

    def _has_room(self, lane: _Lane) -> bool:
        # An idle lane always gets one, however many others hang.
        room = not lane.running or (lane.running < self._per_lane and self._running < self._in_all)
        return room and bool(lane.waiting)
