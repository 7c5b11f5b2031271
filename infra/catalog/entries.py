"""What every catalogue reader yields."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from schemas.events import InvalidEventError, OnboardingEvent, validate_event


@dataclass(frozen=True)
class BadRow:
    """Input that gave no event. In a folder, `line` counts the files and `reason` names the file."""

    line: int
    reason: str
    article_id: str | None
    original: str


Entry = OnboardingEvent | BadRow


def entry_from(fields: dict[str, Any], line: int, original: Callable[[], str]) -> Entry:
    try:
        return validate_event(fields)
    except InvalidEventError as error:
        return BadRow(line, str(error), error.article_id, original())
