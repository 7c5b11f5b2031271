"""The services' consumer groups, and how far behind each is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from confluent_kafka import TopicPartition

from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic
from schemas import topics
from schemas.topics import Topic

# Below this, a gap in offsets may be nothing but transaction markers and aborted records.
COUNTED_GAP = 200


def group_name(service: str, version: str | None) -> str:
    return f"{service}.{version}" if version else service


@dataclass(frozen=True)
class Group:
    service: str
    source: Topic
    version: str | None = None

    @property
    def name(self) -> str:
        return group_name(self.service, self.version)


ROUTER = Group("router", topics.ONBOARDING)
INTAKE = Group("intake", topics.ACCEPTED)
PROMOTER = Group("promoter", topics.MODEL_REQUESTS)


def worker(version: str) -> Group:
    return Group("worker", topics.ARTICLES, version)


def indexer(version: str) -> Group:
    return Group("indexer", topics.embeddings(version), version)


def lake(version: str) -> Group:
    return Group("lake", topics.embeddings(version), version)


def all_groups(versions: list[str]) -> list[Group]:
    return [
        ROUTER,
        INTAKE,
        PROMOTER,
        *(group(version) for version in versions for group in (worker, indexer, lake)),
    ]


def _committed(kafka: Kafka, group: Group, partitions: Iterable[int]) -> list[TopicPartition]:
    return kafka.committed(kafka.name(group.name), group.source, partitions)


def _unfinished(kafka: Kafka, group: Group, committed: list[TopicPartition], ends: Mapping[int, int]) -> int:
    """Records before `ends`: exact when few, and somewhat high when many."""
    starts = {place.partition: max(place.offset, 0) for place in committed}
    gap = sum(max(ends[partition] - start, 0) for partition, start in starts.items())
    return gap if gap >= COUNTED_GAP else sum(1 for _ in read_topic(kafka, group.source, starts, ends))


def lag(kafka: Kafka, group: Group) -> int:
    ends = kafka.end_offsets(group.source)
    committed = _committed(kafka, group, ends)
    # Intake commits an event as it enters the backlog, and notes the backlog's size with the offset.
    held = sum(int(place.metadata or 0) for place in committed) if group == INTAKE else 0
    return _unfinished(kafka, group, committed, ends) + held


def has_reached(kafka: Kafka, group: Group, ends: Mapping[int, int]) -> bool:
    """Whether the group has started, and has finished every record before each partition's offset."""
    committed = _committed(kafka, group, ends) if ends else []
    return all(place.offset >= 0 for place in committed) and not _unfinished(kafka, group, committed, ends)
