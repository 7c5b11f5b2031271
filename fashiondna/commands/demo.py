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

    from consumers.search.query import similar
    from fashiondna import importing
    from fashiondna.commands.catalog import PATIENCE
    from fashiondna.commands.search import live_index, show_hits
    from fashiondna.commands.system import start_in_background
    from infra.catalog import CatalogOptions, read_catalog
    from producers.sample_shop import draw_shop

    settings = load()
    if catalog is None:
        say("No catalogue was given, so this uses a sample shop of drawings, not photos.")
        catalog = draw_shop(settings.folder("sample-shop"))
    candidates = [entry.article_id for entry in islice(read_catalog(catalog), 200) if entry.article_id]
    start_in_background(settings)
    with connected() as kafka:
        report = importing.import_catalog(
            kafka, importing.Export(catalog, CatalogOptions()), [], wait=True, resume=False, patience=PATIENCE
        )
    index = live_index()
    titles = (
        {row["article_id"]: row["title"] for row in index.get(candidates, ["title"])} if candidates else {}
    )
    chosen = sorted(titles)[:: len(titles) // EXAMPLES + 1]
    examples = {article_id: similar(index, article_id, NEIGHBOURS) for article_id in chosen}
    if as_json:
        found = {article_id: [vars(hit) for hit in hits] for article_id, hits in examples.items()}
        print_json({"catalog": str(catalog), "articles": index.count(), "similar": found})
    else:
        importing.show(report, as_json=False)
        for article_id, hits in examples.items():
            print(f"\nMost like {article_id} {plain(titles[article_id])}")
            show_hits(hits, index.version, as_json=False)
        print()
    command = (
        "fashiondna"
        if shutil.which("fashiondna")
        else os.path.relpath(Path(sys.executable).with_name("fashiondna"))
    )
    say(f"FashionDNA is still running: try `{command} status` or `{command} search PHOTO`.")
    say(f"`{command} down` stops it.")
