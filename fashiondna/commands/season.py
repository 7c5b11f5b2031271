"""Seasons and lifecycles."""

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from fashiondna.terminal import AsJson, connected, print_json, print_table

app = typer.Typer(
    help="Demand through the year and after a launch, from photos and sales.", no_args_is_help=True
)

BARS = "▁▂▃▄▅▆▇█"
BASES = {"looks_and_demand": "looks and demand", "shop": "the shop's curve"}


@app.command()
def fit(as_json: AsJson = False) -> None:
    """Learn seasons and lifecycles from the feedback so far, and rescore the catalogue."""
    from consumers.season.fit import refit
    from consumers.season.scorer import SeasonScorer
    from fashiondna.scoring import fit_and_rescore

    scorer = SeasonScorer()
    with connected() as kafka:
        summary = scorer.load(fit_and_rescore(kafka, scorer, refit)).summary()
    if as_json:
        print_json(summary)
        return
    print(
        "Fitted on {weeks} weeks of demand for {articles:,} articles, {with_photos:,} with photos.".format(
            **summary
        )
    )
    if summary["weeks"] < 52:
        print("That is less than a year, so the other weeks of each curve are a guess.")
    if summary["yearly_growth"]:
        print(
            f"Established articles changed by {summary['yearly_growth']:+.0%} in a year; curves leave that out."
        )
    if not summary["launches_known"]:
        print(
            "Few articles were launched after the records begin, so each one's first week counts as its launch."
        )
    for name, key in (("seasons", "looks_tell_season"), ("lifecycles", "looks_tell_lifecycle")):
        if summary[key]:
            print(f"Photos and attributes predict this shop's {name}.")
        else:
            print(
                f"Photos and attributes do not yet predict {name}, so new articles start from the shop's own."
            )


def _bars(curve: Sequence[float]) -> str:
    """A bar for each two weeks."""
    sums = [sum(curve[week : week + 2]) for week in range(0, len(curve), 2)]
    return "".join(BARS[round((len(BARS) - 1) * each / max(sums))] for each in sums)


def _season(score: dict[str, Any]) -> str:
    if score["pattern"] in ("all_year", "unclear"):
        return str(score["pattern"]).replace("_", " ")
    second = " and {second_start} to {second_end}" if score["second_start"] else ""
    return ("{start} (±{start_margin}) to {end}" + second).format(**score)


def show_seasons(scores: Sequence[dict[str, Any]]) -> None:
    print_table(
        ["article", "January to December", "weeks in season", "peak", "uncertainty", "first 4 weeks", "from"],
        (
            [
                each["article_id"],
                _bars(each["curve"]),
                _season(each),
                each["peak"],
                f"{each['uncertainty']:.0%}",
                f"{sum(each['lifecycle'][:4]):.0%} of {len(each['lifecycle'])} weeks",
                BASES.get(each["basis"], each["basis"]),
            ]
            for each in scores
            if each["curve"]
        ),
    )


@app.command()
def show(article_ids: Annotated[list[str], typer.Argument(metavar="ID...")], as_json: AsJson = False) -> None:
    """Show the 52-week curve with its start, peak and end, and the curve by week since launch."""
    from consumers.season.scorer import SeasonScorer
    from fashiondna.scoring import current_scores

    with connected() as kafka:
        scores = current_scores(kafka, SeasonScorer(), article_ids)
    (print_json if as_json else show_seasons)(scores)


@app.command()
def export(
    lead_weeks: Annotated[
        int, typer.Option("--lead-weeks", "--lead-time", min=0, max=104, help="Weeks from order to delivery.")
    ] = 8,
    weeks: Annotated[int, typer.Option(min=1, max=52, help="How far to look ahead.")] = 52,
    today: Annotated[
        datetime | None,
        typer.Option("--from", formats=["%Y-%m-%d"], help="The day to look from, if not today."),
    ] = None,
    totals: Annotated[bool, typer.Option("--totals", help="A row for each category and week.")] = False,
    out: Annotated[Path | None, typer.Option(help="The file to write, in place of stdout.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the coming season starts as CSV, by category, each with the week to order by."""
    from consumers.season import planning
    from consumers.season.scorer import SeasonScorer
    from fashiondna.scoring import catch_up, write_sheet

    outlook = planning.Outlook(today.date() if today else date.today(), lead_weeks, weeks)
    with connected() as kafka:
        headings, rows = planning.sheet(kafka.settings, catch_up(kafka, SeasonScorer()), outlook, totals)
    write_sheet("season starts", headings, rows, out, as_json)
