"""The services' consumer groups, and how far behind each is."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from confluent_kafka import KafkaException, TopicPartition

from infra.errors import UnavailableError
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
FEEDBACK_ROUTER = Group("feedback-router", topics.FEEDBACK)
FEEDBACK_COUNTER = Group("feedback-counter", topics.ACCEPTED_FEEDBACK)
FEEDBACK_LAKE = Group("feedback-lake", topics.COUNTED_FEEDBACK)
SIZE = Group("size", topics.COUNTED_FEEDBACK)
SEASON = Group("season", topics.COUNTED_FEEDBACK)
SIZE_LAKE = Group("size-lake", topics.SIZE_SCORES)
SEASON_LAKE = Group("season-lake", topics.SEASON_SCORES)


def worker(version: str) -> Group:
    return Group("worker", topics.ARTICLES, version)


def indexer(version: str) -> Group:
    return Group("indexer", topics.embeddings(version), version)


def lake(version: str) -> Group:
    return Group("lake", topics.embeddings(version), version)


def checks(version: str) -> Group:
    return Group("checks", topics.embeddings(version), version)


def recommend(version: str) -> Group:
    return Group("recommend", topics.embeddings(version), version)


def all_groups(versions: list[str]) -> list[Group]:
    return [
        *(ROUTER, INTAKE, PROMOTER, FEEDBACK_ROUTER, FEEDBACK_COUNTER, FEEDBACK_LAKE),
        *(SIZE, SEASON, SIZE_LAKE, SEASON_LAKE),
        *(group(version) for version in versions for group in (worker, indexer, lake, checks, recommend)),
    ]


def _committed(kafka: Kafka, group: Group, partitions: Iterable[int]) -> list[TopicPartition]:
    return kafka.committed(kafka.name(group.name), group.source, partitions)


def progress(kafka: Kafka, group: Group) -> list[TopicPartition]:
    """Each partition's committed offset, which is negative before the group has started, and its note."""
    return _committed(kafka, group, kafka.end_offsets(group.source))


def _unfinished(kafka: Kafka, group: Group, committed: list[TopicPartition], ends: Mapping[int, int]) -> int:
    """Records before `ends`: exact when few, and somewhat high when many."""
    starts = {place.partition: max(place.offset, 0) for place in committed}
    gap = sum(max(ends[partition] - start, 0) for partition, start in starts.items())
    return gap if gap >= COUNTED_GAP else sum(1 for _ in read_topic(kafka, group.source, starts, ends))


def lag(kafka: Kafka, group: Group) -> int:
    ends = kafka.end_offsets(group.source)
    committed = _committed(kafka, group, ends)
    # Intake's backlog and the checker's sweeps lie behind their offsets, so their notes start with a count.
    notes = [place.metadata or "0" for place in committed] if group.service in ("intake", "checks") else []
    return _unfinished(kafka, group, committed, ends) + sum(int(note.split()[0]) for note in notes)


def has_reached(kafka: Kafka, group: Group, ends: Mapping[int, int]) -> bool:
    """Whether the group has started, and has finished every record before each partition's offset."""
    committed = _committed(kafka, group, ends) if ends else []
    return all(place.offset >= 0 for place in committed) and not _unfinished(kafka, group, committed, ends)


def wait_for(kafka: Kafka, group: Group, ends: Mapping[int, int], patience: float) -> None:
    """Until `has_reached`. Raises UnavailableError once the group has stood still for `patience` seconds."""
    moved, before = time.monotonic(), None
    while ends:
        with suppress(KafkaException):  # the broker may be restarting
            committed = _committed(kafka, group, ends)
            offsets = {place.partition: place.offset for place in committed}
            if all(offsets[partition] >= end for partition, end in ends.items()):
                return
            if offsets != before and min(offsets.values()) >= 0:
                if not _unfinished(kafka, group, committed, ends):
                    return
                moved, before = time.monotonic(), offsets
        if time.monotonic() - moved > patience:
            raise UnavailableError(
                f"{group.name} has made no progress for {patience:g} s; see `fashiondna status`"
            )
        time.sleep(0.03)
