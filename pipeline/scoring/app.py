"""A Faust app that reads only committed records, hands them over a fetch at a time, and opens no port."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from faust.app import BootStrategy
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from infra.kafka.cluster import Kafka
from infra.kafka.records import Record
from pipeline.scoring.security import aiokafka_security

FETCH_RECORDS = 5000
WAITING_FETCHES = 8


@dataclass(frozen=True)
class Fetch:
    """Every committed record of one partition, from the offset `start` up to the last one here."""

    start: int
    records: list[Record]


def make_app(kafka: Kafka, group: str) -> faust.App:
    return _App(
        kafka.name(group),
        kafka=kafka,
        env={},  # or it would obey such variables as BROKER_URL, which other programs use too
        broker="kafka://",
        datadir=kafka.settings.folder("run") / "faust",
        key_serializer="raw",
        value_serializer="raw",
        stream_buffer_maxsize=WAITING_FETCHES,
        stream_wait_empty=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )


def _record(raw: ConsumerRecord) -> Record:
    key = (raw.key or b"").decode(errors="replace")
    return Record(raw.topic, raw.partition, raw.offset, key, raw.value, raw.timestamp, {})


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        assert isinstance(self.app, _App)
        self._ends: dict[TP, int] = {}
        return AIOKafkaConsumer(
            bootstrap_servers=[server.strip().rpartition("://")[2] for server in self.app.servers.split(",")],
            client_id="fashiondna",
            group_id=self.app.conf.id,
            # The same partition of both topics goes to the same replica.
            partition_assignment_strategy=[RangePartitionAssignor],
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            max_poll_records=FETCH_RECORDS,
            fetch_max_wait_ms=1500,
            session_timeout_ms=6000,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=3_600_000,
            rebalance_timeout_ms=30_000,
            **self.app.security,
        )

    async def on_thread_stop(self) -> None:
        # While the broker is down aiokafka's stop raises this, and Faust would wait a minute for the thread.
        with suppress(asyncio.CancelledError):
            await super().on_thread_stop()

    async def _fetch_records(self, *arguments: Any, **options: Any) -> dict[TP, list[ConsumerRecord]]:
        """One message for each fetch: Faust spends more on a message than a scorer does on an event."""
        fetched = {}
        for place, found in (await super()._fetch_records(*arguments, **options)).items():
            if records := list(map(_record, found)):
                start = min(self._ends.get(place, records[0].offset), records[0].offset)
                self._ends[place] = records[-1].offset + 1
                fetched[place] = [replace(found[-1], value=Fetch(start, records))]
        return fetched


class _Consumer(driver.Consumer):
    def _new_consumer_thread(self) -> driver.AIOKafkaConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    def on_buffer_full(self, tp: TP) -> None:
        """The fetcher waits for room. Pausing the partition would cost a second's sleep each time."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would log an error for every quiet topic."""


class _Transport(driver.Transport):
    Consumer = _Consumer


class _WithoutProducer(BootStrategy):
    enable_kafka_producer = False


class _App(faust.App):
    BootStrategy = _WithoutProducer

    def __init__(self, group_id: str, kafka: Kafka, **options: Any) -> None:
        super().__init__(group_id, **options)
        self.servers, self.security = kafka.address, aiokafka_security(kafka.settings.kafka_options)

    def _new_transport(self) -> driver.Transport:
        return _Transport(self.conf.broker_consumer, self)
