"""The router: validates each event, stamps its revision and keys it by article. It trusts no publisher's key."""

from datetime import timedelta

from infra.kafka import groups
from infra.kafka.loop import Stage
from infra.kafka.records import Output, Record, post
from infra.service import Context
from schemas import limits, topics
from schemas.events import InvalidEventError, parse_event
from schemas.records import AcceptedEvent, DeadLetter
from schemas.revisions import make_stamp, position_of, time_of


def accept(payload: bytes | None, origin: str) -> Output:
    """The record for `accepted`. Raises InvalidEventError."""
    event = parse_event(payload)
    received = time_of(origin)
    if event.updated_at and event.updated_at > received + timedelta(seconds=limits.CLOCK_SKEW_SECONDS):
        # It would outrank every honest update until then.
        raise InvalidEventError(
            f"updated_at: {event.updated_at.isoformat()} is in the future (received {received.isoformat()})",
            event.article_id,
        )
    revision = make_stamp(event.updated_at or received, position_of(origin))
    accepted = AcceptedEvent(origin=origin, revision=revision, event=event)
    return Output(topics.ACCEPTED, event.article_id, accepted.model_dump_json(exclude_defaults=True).encode())


def route(record: Record) -> Output:
    try:
        return accept(record.value, record.origin)
    except InvalidEventError as error:
        return post(
            DeadLetter(
                origin=record.origin,
                article_id=error.article_id,
                stage="router",
                reason=str(error),
                event=record.text,
            )
        )


class Router(Stage):
    group = groups.ROUTER

    def __init__(self, _context: Context) -> None:
        """It keeps no state."""

    def process(self, batch: list[Record]) -> list[Output]:
        return [route(record) for record in batch]
