"""Publishing a catalogue, no faster than the pipeline works, so that live events never queue behind it."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice

from infra.catalog.entries import BadRow, Entry
from infra.errors import FashionDNAError
from infra.kafka.cluster import Kafka
from infra.kafka.records import Output, post
from infra.kafka.switch import prepare_topics
from infra.photo_files import UnreadablePhotoError, photo_host
from producers.tracking import Flight, Tracker
from producers.uploads import Uploads
from producers.window import LIGHT_EVENT, Window
from schemas import topics
from schemas.events import InvalidEventError, OnboardingEvent, check_event_size
from schemas.records import DeadLetter
from schemas.revisions import make_stamp, position

# How far to read past a stalled host's events, for those of other hosts.
LOOKAHEAD = 5000
# In the origin of a row that never reached the `onboarding` topic.
NO_PARTITION = 9999


@dataclass
class Report:
    published: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    letters: list[DeadLetter] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)  # the first few


class Onboarding:
    """`on_progress` gets the entries finished, and how many from the start are all finished."""

    def __init__(
        self, kafka: Kafka, entries: Iterable[Entry], on_progress: Callable[[int, int], None], patience: float
    ) -> None:
        self._kafka, self._on_progress, self._patience = kafka, on_progress, patience
        self._entries: Iterator[tuple[int, Entry]] = enumerate(entries)
        self._more = True
        self._uploads = Uploads(kafka.settings)
        self._queues: dict[str, deque[tuple[int, OnboardingEvent]]] = {}  # by host
        self._queued: dict[str, tuple[str, int]] = {}  # article to its queue, and its last entry there
        self._read = 0
        self._refused: list[DeadLetter] = []
        self._report = Report()

    def run(self, wait: bool) -> Report:
        """Without `wait` it returns once the last event is published."""
        with closing(Tracker(self._kafka, prepare_topics(self._kafka).live)) as tracker:
            self._moved = time.monotonic()
            finished = 0
            while self._more or self._queues or (wait and tracker.flights):
                self._read_ahead()
                published = self._publish(tracker)
                tracker.poll(0 if published else 0.1)
                if (now_finished := tracker.outcomes.total() + len(self._report.letters)) > finished:
                    finished, self._moved = now_finished, time.monotonic()
                    waiting = [queue[0][0] for queue in self._queues.values()]
                    flying = [flight.number for flight in tracker.flights.values()]
                    self._on_progress(finished, min([*waiting, *flying], default=self._read))
                self._check_patience()
            while wait and not tracker.stores_are_current():
                self._check_patience()
                time.sleep(0.02)
            self._report.outcomes, self._report.superseded = tracker.outcomes, tracker.superseded
            self._report.letters += tracker.letters.values()
        return self._report

    def _check_patience(self) -> None:
        if time.monotonic() - self._moved > self._patience:
            raise FashionDNAError(
                f"nothing has moved for {self._patience:g} s; what was published is kept. "
                "`fashiondna status` shows which service is behind"
            )

    def _read_ahead(self) -> None:
        wanted = LOOKAHEAD - sum(map(len, self._queues.values()))
        entries = list(islice(self._entries, wanted))
        self._more = len(entries) == wanted
        for number, entry in entries:
            self._read = number + 1
            if isinstance(entry, BadRow):
                self._refuse(number, entry.article_id, f"line {entry.line}: {entry.reason}", entry.original)
                continue
            # One article's events share a queue, since their order decides which one wins.
            host, _ = self._queued.get(entry.article_id) or (photo_host(entry.images), 0)
            self._queued[entry.article_id] = host, number
            self._queues.setdefault(host, deque()).append((number, entry))

    def _publish(self, tracker: Tracker) -> int:
        outgoing = list(self._take(tracker.window))
        reports = self._kafka.publish([*(output for output, _ in outgoing), *map(post, self._refused)])
        for (_, flight), report in zip(outgoing, reports, strict=False):
            tracker.add(position(report.partition() or 0, report.offset() or 0), flight)
        self._report.published += len(outgoing)
        self._report.letters += self._refused
        self._refused = []
        return len(reports)

    def _take(self, window: Window) -> Iterator[tuple[Output, Flight]]:
        """From each host in turn, leaving out those that have stalled."""
        now = time.monotonic()
        room = window.room(now)
        while room > 0:
            host = next((each for each in self._queues if not window.is_stalled(each, now)), None)
            if host is None:
                return
            queue = self._queues.pop(host)
            number, event = queue.popleft()
            if queue:
                self._queues[host] = queue  # at the back
            if self._queued[event.article_id][1] == number:
                del self._queued[event.article_id]
            try:
                event = self._uploads.upload(event)
                check_event_size(payload := event.to_json())
            except (UnreadablePhotoError, InvalidEventError) as error:
                self._refuse(number, event.article_id, str(error), event.to_json().decode())
                continue
            is_light = event.withdrawn or self._uploads.are_rendered(event)
            flight = Flight(number, event.article_id, host, LIGHT_EVENT if is_light else len(event.images))
            room -= flight.photos
            yield Output(topics.ONBOARDING, event.article_id, payload), flight

    def _refuse(self, number: int, article_id: str | None, reason: str, text: str) -> None:
        origin = make_stamp(datetime.now(UTC), position(NO_PARTITION, number))
        self._refused.append(
            DeadLetter(origin=origin, article_id=article_id, stage="onboard", reason=reason, event=text)
        )
