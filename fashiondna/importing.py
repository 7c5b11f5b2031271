"""`onboard`, between the command line and the producers."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path

import typer

from fashiondna.terminal import print_json, progress, say
from infra.catalog import CatalogOptions, read_catalog
from infra.catalog.entries import BadRow, Entry
from infra.errors import FashionDNAError
from infra.kafka.cluster import Kafka
from producers.checkpoint import Checkpoint
from producers.onboard import Onboarding, Report
from producers.sync import as_of, find_gone
from schemas.events import OnboardingEvent

LETTERS_SHOWN = 10
OUTCOMES = ("embedded", "unchanged", "withdrawn", "superseded")


def print_events(entries: Iterable[Entry]) -> None:
    printed = False
    for entry in entries:
        if isinstance(entry, BadRow):
            say(f"line {entry.line}: {entry.reason}")
        else:
            sys.stdout.buffer.write(entry.to_json() + b"\n")
            printed = True
    sys.stdout.flush()
    if not printed:
        raise FashionDNAError("no row gave an event")


def export_time(path: Path, given: str | None) -> datetime:
    """A folder is read as it is now."""
    now = datetime.now(UTC)
    if given is None:
        return now if path.is_dir() else min(datetime.fromtimestamp(path.stat().st_mtime, UTC), now)
    try:
        made = datetime.fromisoformat(given)
    except ValueError:
        raise FashionDNAError(
            f"--exported-at takes a time such as 2027-01-31T02:00Z, not {given!r}"
        ) from None
    return min(made if made.tzinfo else made.replace(tzinfo=UTC), now)


@dataclass(frozen=True)
class Export:
    """A catalogue file. Where it is known when it was `made`, it gives each article's state at that time."""

    path: Path
    options: CatalogOptions
    made: datetime | None = None

    def entries(self) -> Iterator[Entry]:
        entries = read_catalog(self.path, self.options)
        return as_of(self.made, entries) if self.made else entries


def plan_sync(kafka: Kafka, export: Export, made: datetime, ask: bool) -> list[OnboardingEvent]:
    """The withdrawals for what the export no longer has. Nothing is published until the user agrees."""
    gone = find_gone(kafka, export.entries(), made)
    if gone.newer:
        say(
            f"Keeping {gone.newer:,} articles that the export lacks, since they changed after {made:%F %T} UTC."
        )
    if gone.is_large_share and ask:
        question = f"--sync would withdraw {len(gone.withdrawals):,} of this source's {gone.known:,} articles"
        if not sys.stdin.isatty() or not typer.confirm(f"{question}. Go on?", err=True):
            raise FashionDNAError(f"{question}, so nothing was done. If the export is whole, add --yes")
    return gone.withdrawals


def import_catalog(
    kafka: Kafka,
    export: Export,
    withdrawals: list[OnboardingEvent],
    *,
    wait: bool,
    resume: bool,
    patience: float,
) -> Report:
    entries = export.entries()
    entries = chain([next(entries)], entries)  # so that a missing file gets the reader's own message
    checkpoint = Checkpoint(kafka.settings, export.path, repr(export.options))
    skipped = checkpoint.load() if resume else 0
    if skipped:
        say(f"Resuming after {skipped:,} articles.")

    def count() -> int:
        return sum(1 for _ in export.entries()) - skipped + len(withdrawals)

    with progress("onboarding", count) as update:

        def on_progress(finished: int, finished_in_a_row: int) -> None:
            update(finished)
            checkpoint.save(skipped + finished_in_a_row)

        report = Onboarding(
            kafka, chain(islice(entries, skipped, None), withdrawals), on_progress, patience
        ).run(wait)
    checkpoint.clear()
    return report


def show(report: Report, as_json: bool) -> None:
    """Dead letters are an outcome, not a failure, unless nothing at all could be published."""
    counts = {outcome: report.outcomes[outcome] for outcome in OUTCOMES}
    counts["pending"] = report.published - report.outcomes.total()
    if as_json:
        letters = [
            letter.model_dump(include={"article_id", "reason", "retrying"}) for letter in report.letters
        ]
        print_json({"published": report.published, **counts, "dead_letters": letters})
    else:
        found = counts | {"dead-lettered": len(report.letters)}
        print(
            f"Published {report.published:,}: " + ", ".join(f"{n:,} {name}" for name, n in found.items() if n)
        )
    for letter in report.letters[:LETTERS_SHOWN]:
        say(
            f"dead letter {letter.article_id or ''}: {letter.reason}{' (retries go on)' if letter.retrying else ''}"
        )
    if len(report.letters) > LETTERS_SHOWN:
        say(f"`fashiondna dead-letters list` shows all {len(report.letters):,}.")
    if report.superseded:
        say(f"superseded by newer events: {', '.join(report.superseded)}")
    if report.letters and not report.published:
        raise FashionDNAError(f"nothing could be published: {report.letters[0].reason}")
