"""Size advice."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from fashiondna.catalog_options import Encoding, Sheet
from fashiondna.terminal import AsJson, connected, plain, print_json, print_table, say

app = typer.Typer(help="Size advice from photos and returns.", no_args_is_help=True)

REASONS_SHOWN = 10


@app.command()
def fit(
    categories: Annotated[
        Path | None,
        typer.Option(
            help="A table of article_id and category, for articles without photos. Kept for later fits."
        ),
    ] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Learn base rates and SizeNet from the feedback so far, and rescore the catalogue."""
    from consumers.size.fit import refit
    from consumers.size.listed import read_categories, save_categories
    from consumers.size.model import SizeModel
    from consumers.size.report import raised_flags, returns_until_flag
    from consumers.size.scorer import SizeScorer
    from fashiondna.scoring import fit_and_rescore
    from infra.kafka.switch import read_switch
    from infra.tables import TableOptions

    with connected() as kafka:
        if categories:
            listed, problems = read_categories(categories, TableOptions(encoding=encoding, sheet=sheet))
            save_categories(kafka.settings, listed)
            for problem in problems[:REASONS_SHOWN]:
                say(problem)
            say(f"Read the categories of {len(listed):,} articles; {len(problems):,} rows are bad.")
        model = SizeModel.of(fit_and_rescore(kafka, SizeScorer(), refit))
        summary, flags = model.summary, raised_flags(kafka.settings, read_switch(kafka).live)
    needed = returns_until_flag(flags)
    if as_json:
        outcome = {"uses_photos": model.net is not None, "flags": len(flags), "returns_until_flag": needed}
        print_json(summary.model_dump() | outcome)
        return
    print(f"Fitted on {summary.buyers:,} buyers of {summary.articles:,} articles.")
    print("Usually {:.1%} say too small and {:.1%} too large.".format(*summary.usual))
    if model.net:
        print(f"SizeNet learned from the photos of {summary.articles_with_photos:,} articles.")
    elif summary.photo_evidence is None:
        print("Too few articles have both photos and buyers, so estimates start from the base rates.")
    else:
        print("Photos do not predict this shop's size returns, so estimates start from the base rates.")
    print(f"{len(flags):,} flags are raised; `fashiondna size export` lists them.")
    if needed:
        aided, unaided = needed["with_photos"], needed["without_photos"]
        print(f"Returns until a flag: {aided:g} with SizeNet's prior, {unaided:g} without.")


def show_sizes(scores: Sequence[dict[str, Any]]) -> None:
    known = [score for score in scores if score["reason"]]
    shares = ("too_small", "too_large")
    print_table(
        ["article", "too small", "too large", "buyers", "prior", "flag"],
        (
            [
                each["article_id"],
                *(f"{each[side]:.1%}" for side in shares),
                each["buyers"],
                each["prior"],
                each["flag"],
            ]
            for each in known
        ),
    )
    for score in known if len(known) <= REASONS_SHOWN else ():
        print(plain(f"{score['article_id']}: {score['reason']}"))


@app.command()
def show(article_ids: Annotated[list[str], typer.Argument(metavar="ID...")], as_json: AsJson = False) -> None:
    """Show the expected shares of "too small" and "too large", the flag, and why."""
    from consumers.size.scorer import SizeScorer
    from fashiondna.scoring import current_scores

    with connected() as kafka:
        scores = current_scores(kafka, SizeScorer(), article_ids)
    (print_json if as_json else show_sizes)(scores)


@app.command()
def export(
    out: Annotated[Path | None, typer.Option(help="The file to write, in place of stdout.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the raised flags as CSV, those that cost the most returns first."""
    from consumers.size.report import EXPORTED, sheet
    from consumers.size.scorer import SizeScorer
    from fashiondna.scoring import catch_up, write_sheet

    with connected() as kafka:
        rows = sheet(kafka.settings, catch_up(kafka, SizeScorer()))
    write_sheet("flags", EXPORTED, rows, out, as_json)
