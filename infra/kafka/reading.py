"""Reading topics outside a consumer group."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition, murmur2

from infra.errors import UnavailableError
from infra.kafka.cluster import Kafka
from infra.kafka.records import Record
from schemas.topics import Topic

# Longer than an abandoned transaction can hold a reader up.
STALL_SECONDS = 45
# Nothing is ever committed for it.
READER_GROUP = "reader"


def _assigned(kafka: Kafka, starts: Iterable[tuple[Topic, Mapping[int, int]]], to_the_end: bool) -> Consumer:
    # The end of a partition is only reported once a fetch has come back empty.
    config = {"enable.partition.eof": True, "fetch.wait.max.ms": 5} if to_the_end else {}
    consumer = kafka.consumer(READER_GROUP, config)
    consumer.assign(
        [
            TopicPartition(kafka.name(topic), partition, offset)
            for topic, offsets in starts
            for partition, offset in offsets.items()
        ]
    )
    return consumer


def read_topic(
    kafka: Kafka, topic: Topic, starts: Mapping[int, int] | None = None, ends: Mapping[int, int] | None = None
) -> Iterator[Record]:
    """The committed records from `starts` to `ends` (partition to offset); by default, all there are now.

    It waits for transactions that are open now, so a partition's new owner sees all that the last one wrote.
    """
    ends = kafka.end_offsets(topic) if ends is None else ends
    starts = dict.fromkeys(ends, 0) if starts is None else starts
    unread = {partition: start for partition, start in starts.items() if start < ends[partition]}
    if not unread:
        return
    with closing(_assigned(kafka, [(topic, unread)], to_the_end=True)) as consumer:
        deadline = time.monotonic() + STALL_SECONDS
        while unread:
            message = consumer.poll(1)
            if message is None:
                if time.monotonic() > deadline:
                    raise UnavailableError(f"Kafka gave no more of {kafka.name(topic)} for {STALL_SECONDS} s")
                continue
            error, partition, offset = message.error(), message.partition() or 0, message.offset() or 0
            if error and error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            if not error and offset < ends[partition]:
                yield Record.of(message)
            if offset + (not error) >= ends[partition]:
                unread.pop(partition, None)
            deadline = time.monotonic() + STALL_SECONDS


def records_of(kafka: Kafka, topic: Topic, keys: Collection[str]) -> Iterator[Record]:
    """Reads only the partitions that these keys go to."""
    if keys:
        ends = kafka.end_offsets(topic)
        starts = {murmur2(key.encode(errors="replace"), len(ends)): 0 for key in keys}
        yield from (record for record in read_topic(kafka, topic, starts, ends) if record.key in keys)


def current_values(records: Iterable[Record]) -> dict[str, bytes]:
    """A compacted topic as a table: the last value of each key that has no tombstone."""
    latest = {record.key: record.value for record in records}
    return {key: value for key, value in latest.items() if value is not None}


class Tail:
    """Follows topics from `offsets`; by default, from their present end."""

    def __init__(
        self, kafka: Kafka, followed: Iterable[Topic], offsets: Mapping[int, int] | None = None
    ) -> None:
        starts = [(topic, offsets or kafka.end_offsets(topic)) for topic in followed]
        self._consumer = _assigned(kafka, starts, to_the_end=False)

    def poll(self, timeout: float) -> Iterator[Record]:
        """What has arrived, after waiting up to `timeout` for the first record."""
        while (message := self._consumer.poll(timeout)) is not None:
            if message.error():
                raise KafkaException(message.error())
            yield Record.of(message)
            timeout = 0

    def close(self) -> None:
        self._consumer.close()
