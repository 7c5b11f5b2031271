"""Finding the articles that a full export no longer has."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import orjson

from infra.catalog.entries import BadRow, Entry
from infra.diskmap import DiskMap
from infra.errors import FashionDNAError
from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic
from schemas import topics
from schemas.events import OnboardingEvent
from schemas.revisions import time_of

# Losing more than this share at once looks like a cut-off export.
LARGE_SHARE = 0.2


@dataclass
class Gone:
    withdrawals: list[OnboardingEvent] = field(default_factory=list)
    newer: int = 0  # missing from the export, but changed since it was made
    known: int = 0  # the source's articles now

    @property
    def is_large_share(self) -> bool:
        return len(self.withdrawals) > LARGE_SHARE * self.known


def as_of(exported_at: datetime, export: Iterable[Entry]) -> Iterator[Entry]:
    """Dates the rows, so that they outrank an earlier sync's withdrawal, and nothing that came after the export."""
    for entry in export:
        if isinstance(entry, BadRow):
            yield entry
        else:
            yield entry.model_copy(update={"updated_at": max(entry.updated_at or exported_at, exported_at)})


def find_gone(kafka: Kafka, export: Iterable[Entry], exported_at: datetime) -> Gone:
    """Each withdrawal is dated like the export, so any event after the export outranks it."""
    sources: set[str] = set()
    listed = DiskMap()
    listed.update((article_id, "") for article_id in _article_ids(export, sources))
    if not sources:
        raise FashionDNAError("--sync found no valid article in the export")
    current: dict[str, str] = {}  # article to revision
    for record in read_topic(kafka, topics.ARTICLES):
        if record.value and orjson.loads(record.value).get("source") in sources:
            current[record.key] = record.revision
        else:
            current.pop(record.key, None)
    gone = Gone(known=len(current))
    for article_id, revision in current.items():
        if article_id in listed:
            continue
        if time_of(revision) < exported_at:
            gone.withdrawals.append(
                OnboardingEvent(article_id=article_id, withdrawn=True, updated_at=exported_at)
            )
        else:
            gone.newer += 1
    return gone


def _article_ids(export: Iterable[Entry], sources: set[str]) -> Iterator[str]:
    """A bad row's article is still in the shop, so it counts as listed."""
    for entry in export:
        if isinstance(entry, BadRow):
            if entry.article_id is None:
                raise FashionDNAError(
                    f"--sync cannot tell which article line {entry.line} is: {entry.reason}"
                )
        elif entry.source:
            sources.add(entry.source)
        elif not entry.withdrawn:
            raise FashionDNAError(
                f"--sync needs each article's source, and {entry.article_id} has none: use --source"
            )
        yield entry.article_id or ""
