"""Keeping and reading what staff decided."""

from collections.abc import Iterable, Sequence

import orjson

from infra.kafka.cluster import Kafka
from infra.kafka.reading import current_values, read_topic
from infra.kafka.records import Output
from schemas import topics
from schemas.decisions import Decision


def _key(kind: str, subject: Sequence[str]) -> str:
    return f"{kind}:{orjson.dumps(subject).decode()}"


def decide(kafka: Kafka, decisions: Iterable[Decision]) -> None:
    kafka.publish(
        Output(topics.DECISIONS, _key(each.kind, each.subject), each.model_dump_json().encode())
        for each in decisions
    )


def undo(kafka: Kafka, kind: str, subject: Sequence[str]) -> None:
    kafka.publish([Output(topics.DECISIONS, _key(kind, subject), None)])


def decided(kafka: Kafka, kind: str) -> dict[tuple[str, ...], Decision]:
    """The decisions of one kind that hold now, by subject."""
    records = (record for record in read_topic(kafka, topics.DECISIONS) if record.key.startswith(f"{kind}:"))
    decisions = map(Decision.model_validate_json, current_values(records).values())
    return {tuple(decision.subject): decision for decision in decisions}
