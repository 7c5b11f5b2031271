"""Writing records, and the offsets that they came from, all or nothing."""

from collections.abc import Iterable

from confluent_kafka import Consumer, KafkaException, TopicPartition

from infra.background import in_daemon_thread
from infra.errors import UnavailableError
from infra.kafka.cluster import TIMEOUT, Kafka
from infra.kafka.records import Output


class Transactions:
    """After any failure, make a new one with the same id."""

    def __init__(self, kafka: Kafka, transactional_id: str) -> None:
        self._kafka = kafka
        self._producer = kafka.producer(transactional_id)
        # This aborts what a killed predecessor left open, and fences one that was only frozen.
        self._producer.init_transactions(TIMEOUT)

    def commit(
        self, outputs: Iterable[Output], consumed: tuple[Consumer, list[TopicPartition]] | None = None
    ) -> None:
        producer = self._producer
        producer.begin_transaction()
        try:
            for output in outputs:
                self._kafka.send(producer, output)
            # The offsets are refused once the partitions have a new owner. With the outputs written first,
            # whatever still commits lies before the end that the new owner reads up to.
            if producer.flush(TIMEOUT):
                raise TimeoutError
            if consumed:
                consumer, offsets = consumed
                group = consumer.consumer_group_metadata()
                # librdkafka ignores this call's time-out, and can block for good once a broker has gone.
                in_daemon_thread(
                    lambda: producer.send_offsets_to_transaction(offsets, group, TIMEOUT)
                ).result(TIMEOUT)
            producer.commit_transaction(TIMEOUT)
        except TimeoutError:
            raise UnavailableError(f"Kafka at {self._kafka.address} is not taking records") from None
        except KafkaException as error:
            if error.args[0].txn_requires_abort():
                producer.abort_transaction(TIMEOUT)
            raise
