"""What a catalogue file would leave in the stream, for the commands that read one with no servers."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime

from infra.catalog import BadRow
from infra.diskmap import DiskMap
from schemas.events import OnboardingEvent

OnFailure = Callable[[str | None, str], None]  # takes the article's id, where it is known, and the cause


def current_events(
    entries: Iterable[OnboardingEvent | BadRow], on_failure: OnFailure
) -> Iterator[OnboardingEvent]:
    """As in the stream, an article's highest revision wins, and an undated event counts as now."""
    latest, now = DiskMap(), datetime.now(UTC)
    for entry in entries:
        if isinstance(entry, BadRow):
            on_failure(entry.article_id, f"line {entry.line}: {entry.reason}")
            continue
        known = latest.get(entry.article_id)
        if not known or (OnboardingEvent.model_validate_json(known).updated_at or now) <= (
            entry.updated_at or now
        ):
            latest[entry.article_id] = entry.to_json().decode()
    events = map(OnboardingEvent.model_validate_json, latest.values(by="rowid"))
    return (event for event in events if not event.withdrawn)
