"""Records as stages see them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Self

from confluent_kafka import Message
from pydantic import ValidationError

from schemas import revisions, topics
from schemas.events import EPOCH, explain
from schemas.records import DeadLetter
from schemas.topics import Topic


@dataclass(slots=True)
class Record:
    topic: str
    partition: int
    offset: int
    key: str
    value: bytes | None
    timestamp_ms: int
    headers: dict[str, str]

    @classmethod
    def of(cls, message: Message) -> Self:
        raw: Any = message  # the stubs allow None everywhere, which only an error event has
        return cls(
            raw.topic(),
            raw.partition(),
            raw.offset(),
            (raw.key() or b"").decode(errors="replace"),
            raw.value(),
            raw.timestamp()[1],
            {name: (value or b"").decode(errors="replace") for name, value in _headers(raw)},
        )

    @property
    def revision(self) -> str:
        return self.headers.get(topics.REVISION_HEADER, "")

    @property
    def origin(self) -> str:
        appended = EPOCH + timedelta(milliseconds=min(max(self.timestamp_ms, 0), 10**14 - 1))
        return revisions.make_stamp(appended, revisions.position(self.partition, self.offset))

    @property
    def text(self) -> str:
        return (self.value or b"").decode(errors="backslashreplace")


def _headers(message: Any) -> list[tuple[str, bytes | None]]:
    try:
        return message.headers() or []
    except (UnicodeDecodeError, SystemError):  # a publisher's header name that is not UTF-8
        return []


@dataclass(slots=True)
class Output:
    topic: Topic
    key: str
    value: bytes | None
    headers: Mapping[str, str] = field(default_factory=dict)
    partition: int = -1  # by key


def post(letter: DeadLetter) -> Output:
    return Output(topics.DEAD_LETTERS, letter.origin, letter.to_json())


def refuse(record: Record, stage: str, cause: ValidationError | str, origin: str | None = None) -> Output:
    """The dead letter for a record on one of our own topics that a stage cannot use."""
    reason = cause if isinstance(cause, str) else f"invalid record on {record.topic}: {explain(cause)}"
    return post(
        DeadLetter(
            origin=origin or record.origin,
            article_id=record.key or None,
            stage=stage,
            reason=reason,
            event=record.text,
        )
    )
