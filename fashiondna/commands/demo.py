"""The whole flow in one command."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from fashiondna.terminal import AsJson, connected, load, plain, print_json, say

EXAMPLES, NEIGHBOURS = 3, 4


def demo(
    catalog: Annotated[
        Path | None,
        typer.Argument(help="Your own catalogue or photo folder, in place of the drawn sample shop."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start everything, onboard a shop, and show similar articles."""
    from itertools import islice

    from fashiondna import importing
    from fashiondna.client import call, in_path
    from fashiondna.commands.catalog import PATIENCE
    from fashiondna.commands.search import show_hits
    from fashiondna.commands.system import start_in_background
    from infra.catalog import CatalogOptions, read_catalog
    from producers.sample_shop import draw_shop
    from schemas.events import OnboardingEvent

    settings = load()
    if catalog is None:
        say("No catalogue was given, so this uses a sample shop of drawings, not photos.")
        catalog = draw_shop(settings.folder("sample-shop"))
    entries = islice(read_catalog(catalog), 200)
    candidates = [
        entry.article_id for entry in entries if isinstance(entry, OnboardingEvent) and not entry.withdrawn
    ]
    start_in_background(settings)
    with connected() as kafka:
        report = importing.import_catalog(
            kafka, importing.Export(catalog, CatalogOptions()), [], wait=True, resume=False, patience=PATIENCE
        )
    failed = {letter.article_id for letter in report.letters}
    onboarded = sorted(set(candidates) - failed)
    chosen = onboarded[:: len(onboarded) // EXAMPLES + 1]
    examples = {each: call("GET", f"similar/{in_path(each)}", params={"k": NEIGHBOURS}) for each in chosen}
    if as_json:
        found = {article_id: answer["hits"] for article_id, answer in examples.items()}
        print_json({"catalog": str(catalog), "articles": call("GET", "articles")["total"], "similar": found})
    else:
        importing.show(report, as_json=False)
        for article_id, answer in examples.items():
            print(f"\nMost like {plain(article_id)}")
            show_hits(answer, as_json=False)
        print()
    command = (
        "fashiondna"
        if shutil.which("fashiondna")
        else os.path.relpath(Path(sys.executable).with_name("fashiondna"))
    )
    say(f"FashionDNA is still running: try `{command} status` or `{command} search PHOTO`.")
    say(f"`{command} down` stops it.")
