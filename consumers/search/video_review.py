"""Searched clips in the object store, and what experts decided about their candidates."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

from consumers.search.space import Space
from consumers.search.video import ClipGarment
from infra.errors import NotFoundError
from infra.kafka.cluster import Kafka
from infra.kafka.decisions import decide, decided, undo
from infra.stores.objects import MissingObjectError, Objects
from schemas.decisions import Decision

KIND = "video-match"
PROGRESS_SECONDS = 1
# A search that has not reported for this long has died with its service.
SILENCE = timedelta(minutes=3)
LINK_COLUMNS = ("clip", "garment", "label", "start", "end", "article_id", "title", "url", "accepted_at")

Verdict = Literal["accepted", "rejected"]
_GARMENTS = TypeAdapter(list[ClipGarment])


class Clip(BaseModel):
    clip_id: str = Field(description="The same for one file, detector and model version.")
    name: str
    model_version: str
    seconds: float | None
    seconds_read: float = 0
    state: Literal["searching", "done", "failed"] = "searching"
    notice: str | None = Field(None, description="Why it failed, or that there is no detector.")
    updated: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Clips:
    """The clip itself is not kept: only a still of each garment."""

    def __init__(self, objects: Objects) -> None:
        self._objects, self._reported = objects, 0.0

    def save(self, clip: Clip) -> None:
        clip.updated = datetime.now(UTC)
        self._objects.put(f"clips/list/{clip.clip_id}", clip.model_dump_json().encode())

    def report(self, clip: Clip, seconds_read: float) -> None:
        clip.seconds_read = seconds_read
        if time.monotonic() - self._reported > PROGRESS_SECONDS:
            self.save(clip)
            self._reported = time.monotonic()

    def finish(self, clip: Clip, found: Sequence[tuple[ClipGarment, bytes]]) -> None:
        for garment, still in found:
            self._objects.put(f"clips/{clip.clip_id}/{garment.number}.jpg", still)
        self._objects.put(f"clips/{clip.clip_id}/garments", _GARMENTS.dump_json([each for each, _ in found]))
        clip.state = "done"
        clip.seconds = clip.seconds_read = clip.seconds or clip.seconds_read
        self.save(clip)

    def newest(self, count: int, offset: int) -> list[Clip]:
        keys = sorted(self._objects.ages("clips/list"), key=lambda pair: pair[1])[offset : offset + count]
        clips = []
        for key, _ in keys:
            with suppress(NotFoundError):  # deleted since the listing
                clips.append(self.clip(key.rpartition("/")[2]))
        return clips

    def clip(self, clip_id: str) -> Clip:
        with _existing("clip"):
            clip = Clip.model_validate_json(self._objects.get(f"clips/list/{clip_id}"))
        if clip.state == "searching" and datetime.now(UTC) - clip.updated > SILENCE:
            clip.state, clip.notice = "failed", "the search was interrupted: send the clip again"
        return clip

    def garments(self, clip_id: str) -> list[ClipGarment]:
        with _existing("searched clip"):
            return _GARMENTS.validate_json(self._objects.get(f"clips/{clip_id}/garments"))

    def still(self, clip_id: str, number: int) -> bytes:
        with _existing("garment"):
            return self._objects.get(f"clips/{clip_id}/{number}.jpg")

    def delete(self, clip_id: str) -> None:
        for key in [*(key for key, _ in self._objects.ages(f"clips/{clip_id}")), f"clips/list/{clip_id}"]:
            self._objects.delete(key)


@contextmanager
def _existing(what: str) -> Iterator[None]:
    try:
        yield
    except MissingObjectError:
        raise NotFoundError(f"there is no such {what}") from None


def judge(kafka: Kafka, clip: Clip, garment: ClipGarment, article_id: str, verdict: Verdict | None) -> None:
    """None takes a verdict back. The details let a subscriber use the link without the clip's record."""
    subject = [clip.clip_id, str(garment.number), article_id]
    if verdict is None:
        undo(kafka, KIND, subject)
    else:
        details = {"clip": clip.name, **garment.model_dump(include={"label", "times"})}
        decide(kafka, [Decision(kind=KIND, subject=subject, verdict=verdict, details=details)])


def decisions_on(kafka: Kafka, clip_id: str) -> list[Decision]:
    return [decision for subject, decision in decided(kafka, KIND).items() if subject[0] == clip_id]


def link_rows(decisions: Sequence[Decision], space: Space) -> list[tuple[object, ...]]:
    """A row for each appearance of each accepted match, by time. A withdrawn article is no link."""
    accepted = [each for each in decisions if each.verdict == "accepted"]
    cards = space.cards([each.subject[2] for each in accepted]) if accepted else {}
    rows = [
        (
            *(each.details["clip"], int(each.subject[1]), each.details["label"]),
            *(times["start_code"], times["end_code"]),
            *(card.article_id, card.title, card.url, each.decided_at.isoformat(timespec="seconds")),
        )
        for each in accepted
        if (card := cards.get(each.subject[2]))
        for times in each.details["times"]
    ]
    return sorted(rows, key=lambda row: (row[3], row[1], row[5]))
