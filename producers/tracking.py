"""Following published events until each is embedded, superseded or dead-lettered."""

import time
from collections import Counter
from dataclasses import dataclass

from confluent_kafka import KafkaException

from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.reading import Tail
from infra.kafka.records import Record
from producers.window import Window
from schemas import topics
from schemas.records import DeadLetter
from schemas.revisions import position_of

SUPERSEDED_NAMED = 10


@dataclass(slots=True)
class Flight:
    number: int  # its place in the catalogue
    article_id: str
    host: str
    photos: float  # how much of the window it takes
    past_intake: bool = False


class Tracker:
    """Open it before publishing. Events are known by their position on the `onboarding` topic."""

    def __init__(self, kafka: Kafka, version: str) -> None:
        self._kafka, self._version = kafka, version
        self._tail = Tail(kafka, [topics.BACKLOG, topics.DEAD_LETTERS, topics.embeddings(version)])
        self.flights: dict[str, Flight] = {}
        self.outcomes: Counter[str] = Counter()
        self.letters: dict[str, DeadLetter] = {}
        self.superseded: list[str] = []
        self.window = Window()
        self._embedded_up_to: dict[int, int] = {}

    def add(self, position: str, flight: Flight) -> None:
        self.flights[position] = flight
        self.window.published(flight.host, flight.photos, time.monotonic())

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
            if len(self.superseded) < SUPERSEDED_NAMED:
                self.superseded.append(flight.article_id)
        elif flight and outcome == "written":
            self._pass_intake(flight)

    def _on_letter(self, record: Record) -> None:
        position = position_of(record.key)
        if record.value and position in self.flights:
            self.letters[position] = DeadLetter.model_validate_json(record.value)
            self._land(position, "dead")

    def _on_embedding(self, record: Record) -> None:
        position = position_of(record.revision)
        if position in self.flights:
            ran = record.value is not None and topics.REUSED_HEADER not in record.headers
            self._land(position, "withdrawn" if record.value is None else "embedded" if ran else "unchanged")
            self._embedded_up_to[record.partition] = record.offset + 1

    def _land(self, position: str, outcome: str) -> None:
        flight = self.flights.pop(position)
        self._pass_intake(flight)
        self.window.finished(flight.photos, outcome, time.monotonic())
        self.outcomes[outcome] += 1

    def _pass_intake(self, flight: Flight) -> None:
        if not flight.past_intake:
            flight.past_intake = True
            self.window.left_intake(flight.host, flight.photos, time.monotonic())
