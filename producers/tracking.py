"""Following published events until each is embedded, superseded or dead-lettered."""

import time
from collections import Counter, deque
from dataclasses import dataclass

from confluent_kafka import KafkaException

from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.reading import Tail
from infra.kafka.records import Record
from schemas import topics
from schemas.records import DeadLetter
from schemas.revisions import position_of

# The work that may be ahead of a live event: a second's worth at the present pace, within these bounds.
WINDOW_SECONDS = 1.0
SMALLEST_WINDOW = 24
# Unchanged articles fly through, but the next ones may not be unchanged.
LARGEST_UNPROVEN_WINDOW = 128


@dataclass(slots=True)
class Flight:
    number: int  # its place in the catalogue
    host: str
    photos: int
    past_intake: bool = False


class Tracker:
    """Open it before publishing. Events are known by their position on the `onboarding` topic."""

    def __init__(self, kafka: Kafka, version: str) -> None:
        self._kafka, self._version = kafka, version
        self._tail = Tail(kafka, [topics.BACKLOG, topics.DEAD_LETTERS, topics.embeddings(version)])
        self.flights: dict[str, Flight] = {}
        self.outcomes: Counter[str] = Counter()
        self.letters: dict[str, DeadLetter] = {}
        self._in_intake: Counter[str] = Counter()  # photos, by host
        self._in_worker = 0
        self._pace: deque[tuple[float, int, bool]] = deque()  # when, photos, whether the network ran
        self._embedded_up_to: dict[int, int] = {}

    def add(self, position: str, flight: Flight) -> None:
        self.flights[position] = flight
        self._in_intake[flight.host] += flight.photos

    def room(self, host: str) -> int:
        """How many more photos of this host may be published now. A stalled host fills only its own share."""
        while self._pace and self._pace[0][0] < time.monotonic() - WINDOW_SECONDS:
            self._pace.popleft()
        proven = sum(photos for _, photos, ran in self._pace if ran)
        unproven = min(sum(photos for _, photos, _ in self._pace), LARGEST_UNPROVEN_WINDOW)
        window = max(SMALLEST_WINDOW, proven, unproven)
        return min(window - self._in_intake[host], 2 * window - self._in_intake[host] - self._in_worker)

    def poll(self, timeout: float) -> None:
        for record in self._tail.poll(timeout):
            if record.topic == self._kafka.name(topics.BACKLOG):
                self._on_backlog(record)
            elif record.topic == self._kafka.name(topics.DEAD_LETTERS):
                self._on_letter(record)
            else:
                self._on_embedding(record)

    def stores_are_current(self) -> bool:
        stores = (groups.indexer(self._version), groups.lake(self._version))
        try:
            return all(groups.has_reached(self._kafka, store, self._embedded_up_to) for store in stores)
        except KafkaException:  # the broker may be restarting
            return False

    def close(self) -> None:
        self._tail.close()

    def _on_backlog(self, record: Record) -> None:
        position, outcome = position_of(record.key), record.headers.get(topics.OUTCOME_HEADER)
        flight = self.flights.get(position)
        if flight and outcome == "superseded":
            self._land(position, "superseded")
        elif flight and outcome == "written" and not flight.past_intake:
            flight.past_intake = True
            self._in_intake[flight.host] -= flight.photos
            self._in_worker += flight.photos

    def _on_letter(self, record: Record) -> None:
        position = position_of(record.key)
        if record.value and position in self.flights:
            self.letters[position] = DeadLetter.model_validate_json(record.value)
            self._land(position, "dead")

    def _on_embedding(self, record: Record) -> None:
        position = position_of(record.revision)
        if position in self.flights:
            ran = record.value is not None and topics.REUSED_HEADER not in record.headers
            self._pace.append((time.monotonic(), self.flights[position].photos, ran))
            self._land(position, "withdrawn" if record.value is None else "embedded" if ran else "unchanged")
            self._embedded_up_to[record.partition] = record.offset + 1

    def _land(self, position: str, outcome: str) -> None:
        flight = self.flights.pop(position)
        if flight.past_intake:
            self._in_worker -= flight.photos
        else:
            self._in_intake[flight.host] -= flight.photos
        self.outcomes[outcome] += 1
