"""Commands that take a catalogue."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fashiondna.catalog_options import reads_catalogs
from fashiondna.terminal import AsJson, connected, counting, load, print_json, progress, say
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from infra.catalog import CatalogOptions

Catalog = Annotated[Path, typer.Argument(help="A catalogue file or a folder of photos.", metavar="PATH")]
Wait = Annotated[
    bool, typer.Option("--wait", help="Return when each article is in every store or dead-lettered.")
]
Patience = Annotated[
    float, typer.Option("--timeout", min=0, help="Fail after this many seconds with no progress.")
]

PATIENCE = 300


@reads_catalogs
def onboard(
    path: Catalog,
    wait: Wait = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the events, as JSON Lines.")] = False,
    sync: Annotated[
        bool, typer.Option("--sync", help="Also withdraw what this full export no longer has.")
    ] = False,
    exported_at: Annotated[
        str | None,
        typer.Option(help="When the export was made (ISO 8601). For --sync, the file's time by default."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="For --sync: withdraw a large share without asking.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Skip what an interrupted run has finished.")
    ] = False,
    timeout: Patience = PATIENCE,
    as_json: AsJson = False,
    *,
    reading: "CatalogOptions",
) -> None:
    """Publish a catalogue's articles."""
    from fashiondna import importing

    made = importing.export_time(path, exported_at) if sync or exported_at else None
    export = importing.Export(path, reading, made)
    if dry_run and not sync:
        importing.print_events(export.entries())
        return
    with connected() as kafka:
        gone = importing.plan_sync(kafka, export, made, ask=not yes and not dry_run) if sync and made else []
        if dry_run:
            importing.print_events(chain(export.entries(), gone))
            return
        report = importing.import_catalog(kafka, export, gone, wait=wait, resume=resume, patience=timeout)
    importing.show(report, as_json)


def withdraw(
    article_ids: Annotated[list[str], typer.Argument(metavar="ID...")],
    wait: Wait = False,
    timeout: Patience = PATIENCE,
    as_json: AsJson = False,
) -> None:
    """Remove articles from every store."""
    from fashiondna import importing
    from producers.onboard import Onboarding
    from schemas.events import InvalidEventError, validate_event

    try:
        events = [validate_event({"article_id": article_id, "withdrawn": True}) for article_id in article_ids]
    except InvalidEventError as error:
        raise FashionDNAError(str(error)) from None
    with connected() as kafka:
        report = Onboarding(kafka, events, lambda *_: None, timeout).run(wait)
    importing.show(report, as_json)
    if report.superseded:
        raise FashionDNAError(
            f"{report.superseded[0]} was not withdrawn: it has an event with a later updated_at"
        )


@reads_catalogs
def embed(
    path: Catalog,
    out: Annotated[Path, typer.Option(help="The Parquet file to write.")],
    model: Annotated[str | None, typer.Option(help="The model version. By default, the live one.")] = None,
    engine: Annotated[str | None, typer.Option(help="tensorrt, cuda, openvino or reference.")] = None,
    as_json: AsJson = False,
    *,
    reading: "CatalogOptions",
) -> None:
    """Embed a catalogue to a Parquet file. Needs no servers."""
    from contextlib import closing

    from infra.catalog import read_catalog
    from pipeline.embedder import Embedder
    from pipeline.offline import embed_catalog, write_embeddings
    from pipeline.originals import Originals
    from pipeline.registry import live_version, open_model

    settings = load()
    entries = read_catalog(path, reading)
    first = next(entries)  # a file that cannot be read fails before an engine is built
    embedder = Embedder(
        open_model(settings, model or live_version(settings)), engine or settings.engine, settings.cache
    )
    failed = []

    def on_failure(article_id: str | None, reason: str) -> None:
        failed.append({"article_id": article_id, "reason": reason})
        say(f"skipped {article_id or 'a row'}: {reason}")

    with (
        closing(Originals(settings)) as originals,
        progress("embedding", lambda: sum(1 for _ in read_catalog(path, reading))) as update,
    ):
        embedded = embed_catalog(chain([first], entries), embedder, originals, on_failure)
        written = write_embeddings(counting(embedded, update), embedder.model, out)
    say(f"Wrote {written:,} embeddings to {out} ({embedder.engine_name} engine); {len(failed):,} skipped.")
    if as_json:
        print_json({"out": str(out), "articles": written, "engine": embedder.engine_name, "failed": failed})
