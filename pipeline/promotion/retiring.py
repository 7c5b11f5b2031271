"""Removing a version's vectors, which would otherwise go stale and keep withdrawn articles."""

from collections.abc import Iterator
from typing import Any

from infra.kafka import groups
from infra.kafka.cluster import TIMEOUT, Kafka
from pipeline.promotion.fitted import delete_fits
from schemas import tables, topics
from schemas.records import ModelSwitch


def _describe(kafka: Kafka, names: list[str]) -> list[Any]:
    futures = kafka.admin.describe_consumer_groups(names, request_timeout=TIMEOUT).values() if names else ()
    return [future.result() for future in futures]


def _group_names(kafka: Kafka) -> set[str]:
    return {
        group.group_id for group in kafka.admin.list_consumer_groups(request_timeout=TIMEOUT).result().valid
    }


def outside_readers(kafka: Kafka, version: str, switch: ModelSwitch) -> list[str]:
    """Groups that read the version's topic now, or are at rest and have not moved on to the live one."""
    old, live = topics.embeddings(version), topics.embeddings(switch.live)
    ours = {kafka.name(group.name) for group in groups.all_groups(switch.running)}

    def has_read(name: str, topic: topics.Topic) -> bool:
        return any(place.offset >= 0 for place in kafka.committed(name, topic, kafka.end_offsets(topic)))

    def reads(group: Any) -> bool:
        assigned = {place.topic for member in group.members for place in member.assignment.topic_partitions}
        if assigned:
            return kafka.name(old) in assigned
        return has_read(group.group_id, old) and not has_read(group.group_id, live)

    return [group.group_id for group in _describe(kafka, sorted(_group_names(kafka) - ours)) if reads(group)]


def erasing(kafka: Kafka, version: str) -> Iterator[None]:
    """Yields until the version's stages have left their groups, since they would make their stores again."""
    # Loaded only now: the promoter is otherwise a small process.
    from infra.stores.index import Index
    from infra.stores.lake import lake_reachable, of_version, open_table

    own = {kafka.name(group.name) for group in groups.all_groups([version]) if group.version}
    while any(group.members for group in _describe(kafka, sorted(_group_names(kafka) & own))):
        yield
    delete_fits(kafka.settings, version)
    Index(kafka.settings, version).drop()
    with lake_reachable(kafka.settings):
        open_table(kafka.settings, tables.EMBEDDINGS).delete(of_version(version))
    # Without its offsets, a version that is brought back starts from the beginning.
    for name in _group_names(kafka) & own:
        kafka.admin.delete_consumer_groups([name], request_timeout=TIMEOUT)[name].result()
    kafka.delete_topic(topics.embeddings(version))
