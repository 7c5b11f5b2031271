"""The services' consumer groups, and how far behind each is."""

from dataclasses import dataclass

from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic
from schemas import topics
from schemas.topics import Topic

# Below this, a gap in offsets may be nothing but transaction markers.
COUNTED_GAP = 200


@dataclass(frozen=True)
class Group:
    service: str
    source: Topic
    version: str | None = None

    @property
    def name(self) -> str:
        return f"{self.service}.{self.version}" if self.version else self.service


ROUTER = Group("router", topics.ONBOARDING)
INTAKE = Group("intake", topics.ACCEPTED)


def worker(version: str) -> Group:
    return Group("worker", topics.ARTICLES, version)


def indexer(version: str) -> Group:
    return Group("indexer", topics.embeddings(version), version)


def lake(version: str) -> Group:
    return Group("lake", topics.embeddings(version), version)


def all_groups(versions: list[str]) -> list[Group]:
    return [ROUTER, INTAKE, *(group(version) for version in versions for group in (worker, indexer, lake))]


def lag(kafka: Kafka, group: Group) -> int:
    """Records that the group has yet to finish: exact when few, and a little high when many."""
    ends = kafka.end_offsets(group.source)
    committed = kafka.committed(group.name, group.source, ends)
    starts = {place.partition: max(place.offset, 0) for place in committed}
    behind = sum(max(ends[partition] - start, 0) for partition, start in starts.items())
    if behind < COUNTED_GAP:
        behind = sum(1 for _ in read_topic(kafka, group.source, starts))
    # Intake commits an event as it enters the backlog, and notes the backlog's size with the offset.
    return behind + (sum(int(place.metadata or 0) for place in committed) if group == INTAKE else 0)


def has_passed(kafka: Kafka, group: Group, offsets: dict[int, int]) -> bool:
    """Whether the group has finished the record at each partition's offset."""
    committed = kafka.committed(group.name, group.source, offsets) if offsets else []
    return all(place.offset > offsets[place.partition] for place in committed)
