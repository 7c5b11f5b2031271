"""Importing feedback, and forgetting a customer."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fashiondna.catalog_options import DateOrder, DecimalMark, Encoding, Sheet
from fashiondna.commands.catalog import PATIENCE, Patience
from fashiondna.terminal import AsJson, connected, pairs, print_json, progress, say
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from producers.feedback.reading import BadRow, FeedbackFile
    from producers.feedback.spool import Spool

BAD_ROWS_SHOWN, BAD_ROWS_LISTED = 20, 10_000


def feedback(
    path: Annotated[
        Path, typer.Argument(help="A CSV, TSV, Excel, Parquet or JSON Lines file.", metavar="PATH")
    ],
    wait: Annotated[bool, typer.Option("--wait", help="Return when the events are in the lake.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the events, as JSON Lines.")] = False,
    column: Annotated[list[str] | None, typer.Option(metavar="FIELD=COLUMN", help="Map a column.")] = None,
    constant: Annotated[
        list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="Give every row a value.")
    ] = None,
    date_order: DateOrder = None,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    timeout: Patience = PATIENCE,
    as_json: AsJson = False,
) -> None:
    """Import sales, returns, ratings or stock. The same file counts once, however often it is imported."""
    from producers.feedback.fields import FeedbackOptions, field_named
    from producers.feedback.publishing import Import
    from producers.feedback.reading import FeedbackFile

    options = FeedbackOptions(
        columns={field_named(name, "--column"): value for name, value in pairs(column, "--column")},
        constants={field_named(name, "--set"): value for name, value in pairs(constant, "--set")},
        date_order=date_order,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )
    if both := options.columns.keys() & options.constants.keys():
        raise FashionDNAError(f"{min(both)} has both a --column and a --set; give one")
    file = FeedbackFile(path, options)
    if dry_run:
        for part in _read(file)[0].parts():
            for events in part.iter_slices():
                sys.stdout.buffer.write(events.write_ndjson().encode())
        return
    with connected() as kafka:
        run = Import(kafka, timeout)
        spool, bad, refused = _read(file)
        with progress("importing", lambda: spool.rows) as update:
            run.publish(spool.parts(), update)
        new = run.wait() if wait else None
    repeated = None if new is None else run.published - new
    counts = {"new": new, "repeated": repeated, "forgotten": run.forgotten, "refused": refused}
    if as_json:
        listed = [{"line": each.line, "reason": each.reason} for each in bad]
        print_json({"published": run.published, **counts, "bad_rows": listed})
    else:
        print(
            f"Published {run.published:,} events"
            + "".join(f", {n:,} {name}" for name, n in counts.items() if n)
        )


def _read(file: "FeedbackFile") -> "tuple[Spool, list[BadRow], int]":
    """The events, the first bad rows, and the number of them all."""
    from producers.feedback.spool import Spool

    used = file.positions.values()
    if ignored := [name for position, name in enumerate(file.header) if name and position not in used]:
        say(f"Not reading {', '.join(ignored)[:400]}; --column FIELD=COLUMN maps a column.")
    spool, refused = Spool(), 0
    bad: list[BadRow] = []
    with progress("reading", lambda: 0) as update:
        for events, more in file.chunks():
            spool.add(events)
            bad += more[: BAD_ROWS_LISTED - len(bad)]
            refused += len(more)
            update(spool.rows + refused)
    for each in bad[:BAD_ROWS_SHOWN]:
        say(f"line {each.line}: {each.reason}")
    if refused > BAD_ROWS_SHOWN:
        say(f"{refused - BAD_ROWS_SHOWN:,} more rows are bad.")
    if bad and not spool.rows:
        raise FashionDNAError(f"no row gave an event; line {bad[0].line}: {bad[0].reason}")
    if bad and "event_id" not in file.positions:
        say(
            "Import the mended rows in a file of their own: a changed file is new, and all of it counts again."
        )
    return spool, bad, refused


def forget(
    customer_ids: Annotated[list[str], typer.Argument(metavar="CUSTOMER...")],
    timeout: Patience = PATIENCE,
    as_json: AsJson = False,
) -> None:
    """Remove customers from the stores and from later fits, and take no more events of theirs."""
    from consumers.recommend import forgetting as recommender
    from pipeline.feedback import forgetting

    spellings = forgetting.spellings(customer_ids)
    with connected() as kafka:
        events = forgetting.forget(kafka, spellings, timeout)
        recommender.forget(kafka.settings, spellings)
    if as_json:
        print_json({"forgotten": len(set(customer_ids)), "events": events})
    else:
        print(f"Forgot {len(set(customer_ids)):,} customers, and removed {events:,} events.")
    say(
        "The lake's history keeps their events for about an hour, and Kafka for up to 31 days after they came."
    )
