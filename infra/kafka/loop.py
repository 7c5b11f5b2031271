"""The batch loop. It alone owns the order: process, write, commit."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing

import structlog
from confluent_kafka import Consumer, KafkaException, TopicPartition

from infra import monitoring
from infra.errors import UnavailableError
from infra.kafka.cluster import TIMEOUT, Kafka
from infra.kafka.groups import Group
from infra.kafka.records import Output, Record
from infra.kafka.transactions import Transactions
from infra.monitoring import Health
from schemas import topics

IDLE_POLL_SECONDS = 0.2
BUSY_POLL_SECONDS = 0.01
# A flow of records has ended after a pause this long.
PAUSE_SECONDS = 0.3
LONGEST_GATHER_IN_A_FLOW = 1.0

log = structlog.get_logger()


class Stage(ABC):
    """A service's own work. Its outputs and the batch's offsets are committed in one transaction.

    Bad records come back as dead letters among the outputs. A broken dependency is raised as
    UnavailableError: the loop then waits, calls `start` again and replays what was not committed.
    """

    group: Group
    batch_size = 1000
    batch_bytes = 64 * 1024 * 1024  # a batch is full at either limit
    # A batch has a fixed cost, so such a stage gathers for longer, the longer records have been flowing.
    can_wait = False
    batches_in_flight = 1  # above one, `process` runs in several threads at once

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        """Takes over the partitions in `notes`, with no state kept from before.

        Returns the offsets to read from, where they are not the group's committed ones.
        """
        return {}

    @abstractmethod
    def process(self, batch: list[Record]) -> list[Output]: ...

    def note(self, partition: int) -> str:
        """Stored with the partition's offset, and handed to its next owner."""
        return ""

    def has_new_note(self) -> bool:
        """Whether to commit even with no records and no outputs."""
        return False

    def committed(self) -> None:  # noqa: B027
        """The last batch is safely committed."""

    def gather_seconds(self) -> float:
        """How long a batch that is not full may wait for more records."""
        return 0

    def due_in(self) -> float:
        """Seconds until `process` wants a turn even with no records."""
        return IDLE_POLL_SECONDS

    def held(self) -> int:
        """Records that are committed but not finished."""
        return 0

    def held_since(self) -> float | None:
        """When the oldest of them arrived, in seconds since 1970."""
        return None

    def close(self) -> None:  # noqa: B027
        """Frees threads and processes."""


def run_stage(kafka: Kafka, stage: Stage, replica: str, health: Health, stop: threading.Event) -> None:
    """Runs until `stop`, through any outage. `replica` names this process, and stays the same on a restart."""
    name = stage.group.name
    for counter in (monitoring.RECORDS, monitoring.DEAD_LETTERS, monitoring.OUTAGES):
        counter.labels(name)
    with closing(stage):
        while not stop.is_set():
            try:
                with kafka.reachable():
                    _Membership(kafka, stage, f"{name}.{replica}", health).run(stop)
            except UnavailableError as error:
                health.report_outage(name, error)
                stop.wait(1)


class _Membership:
    """One stay in the consumer group. After any failure the clients and the stage's state are made anew."""

    def __init__(self, kafka: Kafka, stage: Stage, member: str, health: Health) -> None:
        self._kafka, self._stage, self._health = kafka, stage, health
        self._name, self._topic = stage.group.name, kafka.name(stage.group.source)
        self._transactions = Transactions(kafka, member)
        self._consumer = kafka.consumer(
            self._name,
            {
                "group.instance.id": member,  # a restart takes over at once, with no rebalance
                "session.timeout.ms": 10_000,
                "heartbeat.interval.ms": 1000,
                "max.poll.interval.ms": 900_000,
                "partition.assignment.strategy": "roundrobin",
            },
        )
        self._positions: dict[int, int] | None = None  # None while no assignment is held
        self._gathered: list[Record] = []
        self._flowing_since = self._last_arrival = 0.0
        self._flights: deque[tuple[list[Record], Future[list[Output]]]] = deque()

    def run(self, stop: threading.Event) -> None:
        stage = self._stage
        with closing(self._consumer), ThreadPoolExecutor(stage.batches_in_flight) as pool:
            self._consumer.subscribe([self._topic], self._on_assign, self._on_revoke, self._on_revoke)
            while not stop.is_set():
                while len(self._flights) >= stage.batches_in_flight or (
                    self._flights and self._flights[0][1].done()
                ):
                    batch, outputs = self._flights.popleft()
                    self._commit(batch, outputs.result())
                    stage.committed()
                due = 0 if self._flights else min(stage.due_in(), IDLE_POLL_SECONDS)
                batch = self._gather(max(due, BUSY_POLL_SECONDS))
                if self._positions is None:
                    self._health.report(self._name, monitoring.STARTING)
                    continue
                if batch or stage.due_in() <= 0:
                    self._flights.append((batch, pool.submit(stage.process, batch)))
                self._report(self._positions)

    def _gather(self, timeout: float) -> list[Record]:
        # One record at a time, since a rebalance within any poll voids the records before it.
        self._gathered = []
        soonest, latest, room = 0.0, 0.0, self._stage.batch_bytes
        while len(self._gathered) < self._stage.batch_size and room > 0:
            message = self._consumer.poll(timeout)
            if message is None:
                break
            if message.error():
                raise KafkaException(message.error())
            self._gathered.append(Record.of(message))
            room -= len(message)
            now = time.monotonic()
            if not soonest:
                soonest, latest = now + self._stage.gather_seconds(), now + self._patience(now)
            self._last_arrival = now
            timeout = max(soonest - now, min(latest - now, PAUSE_SECONDS), 0)
        return list(self._gathered)  # a copy, since a stage may keep it past the revoking that clears ours

    def _patience(self, now: float) -> float:
        if now - self._last_arrival > PAUSE_SECONDS:
            self._flowing_since = now
        return min(now - self._flowing_since, LONGEST_GATHER_IN_A_FLOW) if self._stage.can_wait else 0

    def _commit(self, batch: list[Record], outputs: list[Output]) -> None:
        if not batch and not outputs and not self._stage.has_new_note():
            return
        assert self._positions is not None
        self._positions.update({record.partition: record.offset + 1 for record in batch})
        self._transact(outputs, self._positions)
        letters = sum(output.topic is topics.DEAD_LETTERS and bool(output.value) for output in outputs)
        monitoring.DEAD_LETTERS.labels(self._name).inc(letters)
        monitoring.measure_commit(self._name, [record.timestamp_ms for record in batch])

    def _transact(self, outputs: list[Output], positions: Mapping[int, int]) -> None:
        offsets = [
            TopicPartition(self._topic, partition, offset, self._stage.note(partition))
            for partition, offset in positions.items()
        ]
        self._transactions.commit(outputs, (self._consumer, offsets))

    def _on_assign(self, consumer: Consumer, assigned: list[TopicPartition]) -> None:
        # The client would turn its own exception into a bare KafkaError on the way out of this callback.
        with self._kafka.reachable():
            self._take_over(consumer, assigned)

    def _take_over(self, consumer: Consumer, assigned: list[TopicPartition]) -> None:
        # This waits for the last owner's open transaction, and so must come before the stage reads its state.
        committed = consumer.committed(assigned, 3 * TIMEOUT) if assigned else []
        for place in committed:
            if place.error:
                raise KafkaException(place.error)
        moved = self._stage.start({place.partition: place.metadata or "" for place in committed})
        self._positions = {place.partition: max(place.offset, 0) for place in committed} | dict(moved)
        consumer.assign([TopicPartition(self._topic, *place) for place in self._positions.items()])
        if self._positions:
            # Others read progress from the group, which must follow a store that was emptied.
            self._transact([], self._positions)
        log.info("consuming", stage=self._name, offsets=self._positions)

    def _on_revoke(self, _consumer: Consumer, _revoked: list[TopicPartition]) -> None:
        wait([outputs for _, outputs in self._flights])
        self._flights.clear()
        self._gathered.clear()
        self._positions = None

    def _report(self, positions: Mapping[int, int]) -> None:
        places = self._consumer.position([TopicPartition(self._topic, partition) for partition in positions])
        unread = sum(
            max(
                self._consumer.get_watermark_offsets(place, cached=True)[1]
                - max(place.offset, positions[place.partition]),
                0,
            )
            for place in places
        )
        in_flight = sum(len(batch) for batch, _ in self._flights)
        waiting = [record.timestamp_ms / 1000 for batch, _ in self._flights for record in batch]
        oldest = min(filter(None, [*waiting, self._stage.held_since()]), default=0)
        monitoring.OLDEST_WAITING.labels(self._name).set(oldest)
        self._health.report_lag(self._name, unread + in_flight + self._stage.held())
        self._health.report(self._name)
