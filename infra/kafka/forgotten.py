"""The customers who asked to be forgotten. Only a hash of each id is kept."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime

from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic
from infra.kafka.records import Output
from schemas import topics
from schemas.feedback import ForgottenCustomer


def _hashed(customer_id: str) -> str:
    return hashlib.sha256(customer_id.encode()).hexdigest()


def note_forgotten(kafka: Kafka, customer_ids: Iterable[str]) -> int:
    """Returns the `position` from which a `Forgotten` has them all."""
    value = ForgottenCustomer(forgotten_at=datetime.now(UTC)).model_dump_json().encode()
    outputs = (Output(topics.FORGOTTEN, _hashed(each), value, partition=0) for each in customer_ids)
    return max(report.offset() or 0 for report in kafka.publish(outputs)) + 1


class Forgotten:
    """A set of customer ids, as of the last `refresh`."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._hashes: set[str] = set()
        self.position = 0

    def refresh(self) -> None:
        ends = self._kafka.end_offsets(topics.FORGOTTEN)
        records = read_topic(self._kafka, topics.FORGOTTEN, {0: self.position}, ends)
        self._hashes.update(record.key for record in records)
        self.position = ends[0]

    def among(self, customer_ids: Iterable[str | None]) -> list[str]:
        return [each for each in customer_ids if each and each in self]

    def __bool__(self) -> bool:
        return bool(self._hashes)

    def __contains__(self, customer_id: str | None) -> bool:
        return bool(self._hashes) and customer_id is not None and _hashed(customer_id) in self._hashes
