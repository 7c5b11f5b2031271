"""Reading `feedback.counted`. Its events were validated before, so only what a scorer sees is checked."""

from typing import Annotated, NotRequired

from pydantic import AwareDatetime, Field, TypeAdapter
from typing_extensions import TypedDict

from pipeline.scoring.scorer import Event


class _Event(TypedDict):
    occurred_at: AwareDatetime
    kind: str
    quantity: NotRequired[Annotated[int, Field(ge=0, lt=2**31)]]
    fit: NotRequired[str | None]


class _Counted(TypedDict):
    events: list[_Event]


_COUNTED = TypeAdapter(_Counted)


def parse_events(value: bytes) -> list[Event]:
    """Raises ValidationError."""
    return [
        Event(event["occurred_at"], event["kind"], event.get("quantity", 1), event.get("fit"))
        for event in _COUNTED.validate_json(value)["events"]
    ]
