"""Listing dead letters, and sending their events through again."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.reading import current_values, read_topic, records_of
from infra.kafka.records import Output
from infra.kafka.transactions import Transactions
from infra.photo_files import UnreadablePhotoError
from pipeline.router import accept
from schemas import topics
from schemas.events import InvalidEventError, OnboardingEvent, parse_event
from schemas.records import AcceptedEvent, DeadLetter

# Later stages refuse our own records, not events.
REPLAYABLE = ("onboard", "router", "intake")
# No onboarding supersedes these, although they name an article.
ABOUT_FEEDBACK = [
    group.service for group in (groups.FEEDBACK_ROUTER, groups.FEEDBACK_COUNTER, groups.FEEDBACK_LAKE)
]
LETTERS_PER_TRANSACTION = 200


def dead_letters(kafka: Kafka) -> list[DeadLetter]:
    """Those not yet replayed or cleared, oldest first."""
    values = current_values(read_topic(kafka, topics.DEAD_LETTERS))
    return [DeadLetter.model_validate_json(values[origin]) for origin in sorted(values)]


def superseded(kafka: Kafka, letters: list[DeadLetter]) -> set[str]:
    """The origins of the letters whose article has since been written or withdrawn."""
    letters = [letter for letter in letters if letter.stage not in ABOUT_FEEDBACK]
    named = {letter.article_id for letter in letters if letter.article_id}
    current = {record.key: record.revision for record in records_of(kafka, topics.ARTICLES, named)}
    return {
        letter.origin for letter in letters if current.get(letter.article_id or "", "") > _revision(letter)
    }


def _revision(letter: DeadLetter) -> str:
    try:
        return AcceptedEvent.model_validate_json(
            accept(letter.event.encode(), letter.origin).value or b""
        ).revision
    except InvalidEventError:
        return letter.origin


@dataclass
class Replay:
    sent: list[DeadLetter] = field(default_factory=list)
    cleared: list[DeadLetter] = field(default_factory=list)  # superseded
    kept: list[DeadLetter] = field(default_factory=list)


def replay(
    kafka: Kafka, letters: list[DeadLetter], refresh: Callable[[OnboardingEvent], OnboardingEvent]
) -> Replay:
    """Each event keeps its revision, so it cannot undo a newer one. `refresh` reads its local photos again."""
    result, moot = Replay(), superseded(kafka, letters)
    transactions = Transactions(kafka, f"replay.{uuid.uuid4().hex}")
    for start in range(0, len(letters), LETTERS_PER_TRANSACTION):
        outputs = []
        for letter in letters[start : start + LETTERS_PER_TRANSACTION]:
            if letter.origin in moot:
                outputs.append(Output(topics.DEAD_LETTERS, letter.origin, None))
                result.cleared.append(letter)
                continue
            try:
                if letter.stage not in REPLAYABLE:
                    raise InvalidEventError(letter.reason)
                event = refresh(parse_event(letter.event.encode()))
                outputs += [
                    Output(topics.DEAD_LETTERS, letter.origin, None),
                    accept(event.to_json(), letter.origin),
                ]
                result.sent.append(letter)
            except InvalidEventError:
                result.kept.append(letter)
            except UnreadablePhotoError as error:
                result.kept.append(letter.model_copy(update={"reason": str(error)}))
        transactions.commit(outputs)
    return result
