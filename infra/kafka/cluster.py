"""One Kafka cluster: its clients, its topics and its offsets."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import structlog
from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic, OffsetSpec, ResourceType
from tenacity import retry, retry_if_exception, stop_after_delay, wait_fixed

from infra.embedded.state import server_address
from infra.errors import FashionDNAError, UnavailableError
from infra.kafka.records import Output
from infra.settings import Settings
from schemas.topics import Topic

TIMEOUT = 10

# What a broker answers for a moment after it has started, or after a topic was created.
SETTLING = {
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
}
FORBIDDEN = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.POLICY_VIOLATION,
}
_once_settled = retry(
    retry=retry_if_exception(
        lambda error: isinstance(error, KafkaException) and error.args[0].code() in SETTLING
    ),
    stop=stop_after_delay(TIMEOUT / 2),
    wait=wait_fixed(0.05),
    reraise=True,
)


class Kafka:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.address = server_address(settings, "kafka")
        self._last_error = ""
        self._onlookers: dict[str, Consumer] = {}

    def name(self, topic_or_group: Topic | str) -> str:
        bare = topic_or_group if isinstance(topic_or_group, str) else topic_or_group.name
        return self.settings.topic_prefix + bare

    @cached_property
    def admin(self) -> AdminClient:
        return AdminClient(self._config({}))

    def producer(self, transactional_id: str | None = None) -> Producer:
        config = {"enable.idempotence": True, "partitioner": "murmur2_random", "linger.ms": 2}
        if transactional_id:
            # A transaction opens only once its batch is ready, and an abandoned one blocks readers.
            config |= {"transactional.id": self.name(transactional_id), "transaction.timeout.ms": 15_000}
            # Forgetting the brokers in an outage strands librdkafka's requests to the group coordinator.
            config["metadata.recovery.strategy"] = "none"
        else:
            config["message.timeout.ms"] = 60_000  # outlasts a broker's restart
        return Producer(self._config(config))

    def consumer(self, group: str, config: dict[str, Any]) -> Consumer:
        defaults = {
            "group.id": self.name(group),
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
            "auto.offset.reset": "earliest",
            "queued.max.messages.kbytes": 32 * 1024,
            "fetch.queue.backoff.ms": 10,
            "fetch.error.backoff.ms": 100,
        }
        return Consumer(self._config(defaults | config))

    def send(self, producer: Producer, output: Output, **options: Any) -> None:
        while True:
            try:
                return producer.produce(
                    self.name(output.topic),
                    output.value,
                    output.key.encode(),
                    partition=output.partition,
                    headers=list(output.headers.items()),
                    **options,
                )
            except BufferError:
                producer.poll(0.1)

    def publish(self, outputs: Iterable[Output]) -> list[Message]:
        """Writes outside a transaction. Returns once the broker has them all, with where each landed, in order."""
        arrived: dict[int, Message] = {}

        def on_delivery(number: int, _error: object, report: Message) -> None:
            arrived[number] = report

        for number, output in enumerate(outputs):
            self.send(self._publisher, output, on_delivery=partial(on_delivery, number))
        while self._publisher.flush(0.2):  # in steps, so that Ctrl-C is heard
            pass
        reports = [arrived[number] for number in sorted(arrived)]
        for report in reports:
            if report.error():
                raise KafkaException(report.error())
        return reports

    @cached_property
    def _publisher(self) -> Producer:
        producer = self.producer()
        producer.list_topics(timeout=TIMEOUT)  # or it asks for its id only when a half-second timer fires
        return producer

    @contextmanager
    def reachable(self) -> Iterator[None]:
        """Turns the client's failures into UnavailableError, with the cause that a time-out hides."""
        try:
            yield
        except KafkaException as error:
            if "admin" in vars(self):
                self.admin.poll(0)
            code, cause = error.args[0].code(), error.args[0].str()
            if code in (KafkaError._TIMED_OUT, KafkaError._TRANSPORT, KafkaError._MSG_TIMED_OUT):
                cause = self._last_error or cause
            raise UnavailableError(f"Kafka at {self.address} is unavailable: {cause}") from error

    def ensure_topics(self, wanted: Sequence[Topic]) -> None:
        """Creates what is missing. Topics keyed by article follow the partition count of existing ones."""
        existing = self.admin.list_topics(timeout=TIMEOUT).topics
        counts = {
            topic.name: len(existing[self.name(topic)].partitions)
            for topic in wanted
            if topic.by_article and self.name(topic) in existing
        }
        if len(set(counts.values())) > 1:
            raise FashionDNAError(f"topics keyed by article need equal partition counts, but have {counts}")
        missing = [topic for topic in wanted if self.name(topic) not in existing]
        self.create_topics(missing, next(iter(counts.values()), self.settings.partitions))

    def missing_topics(self, wanted: Sequence[Topic]) -> list[Topic]:
        existing = self.admin.list_topics(timeout=TIMEOUT).topics
        return [topic for topic in wanted if self.name(topic) not in existing]

    def create_topics(self, missing: Sequence[Topic], partitions: int, only_check: bool = False) -> None:
        new = [
            NewTopic(self.name(topic), partitions if topic.by_article else 1, config=dict(topic.config))
            for topic in missing
        ]
        futures = (
            self.admin.create_topics(new, request_timeout=TIMEOUT, validate_only=only_check) if new else {}
        )
        for name, created in futures.items():
            if (error := created.exception()) and error.args[0].code() in FORBIDDEN:
                raise FashionDNAError(
                    f"the topic {name} is missing, and Kafka does not let us create it: "
                    "`fashiondna topics plan` prints what to ask for"
                )
            if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise error

    @_once_settled
    def check_topics(self, wanted: Sequence[Topic]) -> None:
        """A topic that someone else has created may let the catalogue expire, or trust publishers' clocks."""
        resources = {ConfigResource(ResourceType.TOPIC, self.name(topic)): topic for topic in wanted}
        for resource, described in self.admin.describe_configs(
            list(resources), request_timeout=TIMEOUT
        ).items():
            if (error := described.exception()) and error.args[0].code() in FORBIDDEN:
                continue
            for name, value in resources[resource].essential_config().items():
                if (found := described.result()[name].value) != value:
                    raise FashionDNAError(f"the topic {resource.name} needs {name}={value}, but has {found}")

    def delete_topic(self, topic: Topic) -> None:
        """Where that is not allowed, the topic is left for the cluster's operators."""
        (deleted,) = self.admin.delete_topics([self.name(topic)], request_timeout=TIMEOUT).values()
        if (error := deleted.exception()) and error.args[0].code() in FORBIDDEN:
            structlog.get_logger().warning("not allowed to delete a topic", topic=self.name(topic))
        elif error and error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise error

    @_once_settled
    def topic_id(self, topic: Topic) -> str:
        """Changes when a topic is deleted and made again, which makes its old offsets meaningless."""
        return str(self._describe(topic).topic_id)

    @_once_settled
    def end_offsets(self, topic: Topic) -> dict[int, int]:
        """Past the last record of each partition, open transactions included."""
        wanted = {
            TopicPartition(self.name(topic), partition.id): OffsetSpec.latest()  # type: ignore[no-untyped-call]
            for partition in self._describe(topic).partitions
        }
        found = self.admin.list_offsets(
            wanted, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=TIMEOUT
        )
        return {place.partition: future.result().offset for place, future in found.items()}

    @_once_settled
    def committed(self, group_id: str, topic: Topic, partitions: Iterable[int]) -> list[TopicPartition]:
        places = [TopicPartition(self.name(topic), partition) for partition in partitions]
        # It never joins the group. Unlike an admin client, it finds the coordinator again after a broker's death.
        if group_id not in self._onlookers:
            # With read_committed it would wait for open transactions.
            config = {"group.id": group_id, "isolation.level": "read_uncommitted"}
            self._onlookers[group_id] = self.consumer("", config)
        return self._onlookers[group_id].committed(places, TIMEOUT)

    def _describe(self, topic: Topic) -> Any:
        (future,) = self.admin.describe_topics(
            TopicCollection([self.name(topic)]), request_timeout=TIMEOUT
        ).values()
        return future.result()

    def _remember(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error.str()

    def _config(self, own: dict[str, Any]) -> dict[str, Any]:
        tuning = {
            "bootstrap.servers": self.address,
            "client.id": "fashiondna",
            "enable.metrics.push": False,
            "socket.nagle.disable": True,
            "retry.backoff.ms": 10,
            "reconnect.backoff.ms": 20,  # half of it passes before a new client's second connection
            "reconnect.backoff.max.ms": 1000,
            "logger": logging.getLogger("kafka"),
            "log_level": 2,
            "error_cb": self._remember,
        }
        return tuning | self.settings.kafka_options | own
