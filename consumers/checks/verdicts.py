"""What staff decided about tags and duplicates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from infra.attributes import folded
from infra.errors import FashionDNAError
from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic
from infra.kafka.records import Record
from schemas import topics
from schemas.decisions import Decision

TAG, DUPLICATE = "tag", "duplicate"

Attributes = Mapping[str, Sequence[str]]
Pair = tuple[str, str]

_TEXTS = TypeAdapter(list[str])


def pair_of(first: str, second: str) -> Pair:
    return min(first, second), max(first, second)


def pair_decision(first: str, second: str, same: bool) -> Decision:
    if first == second:
        raise FashionDNAError("a duplicate needs two different articles")
    return Decision(
        kind=DUPLICATE, subject=list(pair_of(first, second)), verdict="same" if same else "different"
    )


def tag_decision(article_id: str, attributes: Attributes, name: str, values: Sequence[str]) -> Decision:
    """`values` are the right ones, and none says that the attribute does not apply."""
    if not name.strip():
        raise FashionDNAError("an attribute needs a name")
    if name not in attributes:
        name = next((own for own in attributes if folded(own) == folded(name)), name.strip())
    claimed, right = list(attributes.get(name, ())), list(dict.fromkeys(filter(None, map(str.strip, values))))
    return Decision(
        kind=TAG,
        subject=[article_id, name],
        verdict="confirmed" if set(right) == set(claimed) else "corrected",
        details={"values": right, "claimed": claimed},
    )


class Verdicts:
    """The decisions that hold, kept current by `apply`."""

    def __init__(self) -> None:
        self.pairs: dict[Pair, Decision] = {}
        self.tags: defaultdict[str, dict[str, Decision]] = defaultdict(dict)  # by article, then by name
        self._by_key: dict[str, Decision] = {}

    @classmethod
    def read(cls, kafka: Kafka) -> Self:
        verdicts = cls()
        verdicts.apply(read_topic(kafka, topics.DECISIONS))
        return verdicts

    def __iter__(self) -> Iterator[Decision]:
        return iter(self._by_key.values())

    def apply(self, records: Iterable[Record]) -> list[Decision]:
        """Returns the decisions that were made, replaced or undone."""
        changed = []
        for record in records:
            if old := self._by_key.pop(record.key, None):
                table, key = self._place(old)
                table.pop(key, None)
                changed.append(old)
            if new := _parse(record):
                table, key = self._place(new)
                table[key] = self._by_key[record.key] = new
                changed.append(new)
        return changed

    def settled(self, article_id: str, attributes: Attributes) -> dict[str, list[str]]:
        """The right values by name. A decision lapses once the shop writes a value that staff have not seen."""
        settled = {}
        for name, decision in self.tags.get(article_id, {}).items():
            now, right = list(attributes.get(name, ())), decision.details["values"]
            if set(now) in (set(right), set(decision.details.get("claimed", now))):
                settled[name] = right
        return settled

    def _place(self, decision: Decision) -> tuple[dict[Any, Decision], Pair | str]:
        first, second = decision.subject
        return (self.tags[first], second) if decision.kind == TAG else (self.pairs, pair_of(first, second))


def _parse(record: Record) -> Decision | None:
    """None for a tombstone, and for whatever is not a well-formed decision of ours."""
    with suppress(ValidationError):
        decision = Decision.model_validate_json(record.value or b"")
        if decision.kind == TAG:
            for values in (decision.details.get("values"), decision.details.get("claimed", [])):
                _TEXTS.validate_python(values)
        if decision.kind in (TAG, DUPLICATE) and len(decision.subject) == 2:
            return decision
    return None
