"""The whole flow in one command."""

import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fashiondna.terminal import AsJson, connected, load, plain, print_json, say

if TYPE_CHECKING:
    from infra.kafka.cluster import Kafka

EXAMPLES, NEIGHBOURS = 3, 4
# One that runs small, one that runs large, one that is true to size, and one that has not been sold yet.
SCORED = (18, 7, 27, 8)


def demo(
    catalog: Annotated[
        Path | None,
        typer.Argument(help="Your own catalogue or photo folder, in place of the drawn sample shop."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start everything, onboard a shop, and show similar articles, size advice and seasons."""
    from itertools import islice

    from fashiondna import importing
    from fashiondna.client import call, in_path
    from fashiondna.commands.catalog import PATIENCE
    from fashiondna.commands.search import show_hits
    from fashiondna.commands.season import show_seasons
    from fashiondna.commands.size import show_sizes
    from fashiondna.commands.system import start_in_background
    from infra.catalog import CatalogOptions, read_catalog
    from infra.embedded.state import web_address
    from producers.sample_shop import draw_shop
    from schemas.events import OnboardingEvent

    settings, drawn = load(), catalog is None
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
        scores = _simulate(kafka, catalog, [candidates[place] for place in SCORED]) if drawn else {}
    failed = {letter.article_id for letter in report.letters}
    onboarded = sorted(set(candidates) - failed)
    chosen = onboarded[:: len(onboarded) // EXAMPLES + 1]
    examples = {each: call("GET", f"similar/{in_path(each)}", params={"k": NEIGHBOURS}) for each in chosen}
    if as_json:
        found = {article_id: answer["hits"] for article_id, answer in examples.items()}
        shop = {
            "catalog": str(catalog),
            "articles": call("GET", "articles")["total"],
            "web": web_address(settings),
        }
        print_json(shop | {"similar": found, "simulated": bool(scores), **scores})
    else:
        importing.show(report, as_json=False)
        for article_id, answer in examples.items():
            print(f"\nMost like {plain(article_id)}")
            show_hits(answer, as_json=False)
        if scores:
            print("\nSize advice, from SIMULATED returns")
            show_sizes(scores["size"])
            print("\nSeasons, from SIMULATED sales")
            show_seasons(scores["season"])
        print(f"\nThe page: {web_address(settings)}\n")
    command = (
        "fashiondna"
        if shutil.which("fashiondna")
        else os.path.relpath(Path(sys.executable).with_name("fashiondna"))
    )
    say(f"FashionDNA is still running: try `{command} status` or `{command} search PHOTO`.")
    say(f"`{command} down` stops it.")


def _simulate(kafka: "Kafka", catalog: Path, shown: list[str]) -> dict[str, list[dict[str, Any]]]:
    """Imports the sample shop's history and fits both scorers, unless the home holds a shop's own data."""
    from datetime import date

    from consumers.season import fit as season
    from consumers.season.scorer import SeasonScorer
    from consumers.size import fit as size
    from consumers.size.scorer import SizeScorer
    from fashiondna.commands.catalog import PATIENCE
    from fashiondna.scoring import current_scores, fit_and_rescore
    from infra.kafka.articles import onboarded_articles
    from pipeline.scoring.simulated import has_real_feedback
    from producers.feedback.fields import FeedbackOptions
    from producers.feedback.publishing import Import
    from producers.feedback.reading import FeedbackFile
    from producers.sample_shop.feedback import history_file, simulate_feedback
    from schemas.sample import SAMPLE_SOURCE

    if has_real_feedback(kafka.settings) or any(
        each.source != SAMPLE_SOURCE for each in onboarded_articles(kafka)
    ):
        say(
            "This home holds data of your own, so no simulated feedback is added; try another FASHIONDNA_HOME."
        )
        return {}
    say("Importing two years of simulated sales and returns for the sample shop.")
    if not history_file(catalog).exists():  # a later day's history would have other events under the same ids
        simulate_feedback(catalog, date.today())
    run, chunks = Import(kafka, PATIENCE), FeedbackFile(history_file(catalog), FeedbackOptions()).chunks()
    run.publish([events for events, _ in chunks], lambda _: None)
    run.wait()
    scores = {}
    for scorer, refit in ((SizeScorer(), size.refit), (SeasonScorer(), season.refit)):
        fit_and_rescore(kafka, scorer, refit)
        scores[scorer.name] = current_scores(kafka, scorer, shown)
    return scores
