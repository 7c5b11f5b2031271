"""The catalogue checks as reports, and staff's decisions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fashiondna.terminal import AsJson, connected, counting, pairs, print_json, print_table, progress, say

if TYPE_CHECKING:
    from consumers.checks.sheets import Sheet

app = typer.Typer(
    help="Find duplicates, doubtful brands, and missing or doubtful tags.", rich_markup_mode=None
)

Csv = Annotated[Path | None, typer.Option("--csv", metavar="FILE", help="Write a spreadsheet.")]
Everything = Annotated[bool, typer.Option("--all", help="Also score the claims that look right.")]


def _report(document: Any, sheet: "Sheet", nothing: str, csv: Path | None, as_json: bool) -> None:
    from infra.spreadsheet import to_csv

    if csv:
        csv.write_bytes(to_csv(*sheet))
        say(f"Wrote {len(sheet[1]):,} rows to {csv}.")
    if as_json:
        print_json(document)
    elif not csv and sheet[1]:
        print_table(*sheet)
    elif not csv:
        print(nothing)


def _report_tags(brands: bool, everything: bool, csv: Path | None, as_json: bool) -> None:
    from consumers.checks.fit import labelled, read_lake
    from consumers.checks.labelled import BRAND_KEY
    from consumers.checks.reports import current_looks, tag_report
    from consumers.checks.sheets import FINDING_HEADINGS, finding_row
    from consumers.checks.verdicts import Verdicts
    from infra.kafka.switch import read_switch

    with connected() as kafka:
        version, verdicts = read_switch(kafka).live, Verdicts.read(kafka)
    articles = read_lake(kafka.settings, version)
    with progress("fitting", lambda: len(articles)) as update:
        looks = current_looks(
            kafka.settings, version, counting(labelled(articles, verdicts), update), len(articles)
        )
    if not (BRAND_KEY in looks.values if brands else looks.values):
        say(f"Too few articles share {'a brand' if brands else 'an attribute'} to know what it looks like.")
    with progress("checking", lambda: len(articles)) as update:
        findings = tag_report(counting(labelled(articles, verdicts), update), looks, brands, everything)
    document = {"model_version": version, "articles": len(articles), "findings": findings}
    sheet = FINDING_HEADINGS, [*map(finding_row, findings)]
    _report(document, sheet, f"Nothing found in {len(articles):,} articles.", csv, as_json)


@app.command()
def duplicates(
    wait: Annotated[bool, typer.Option(help="Wait until the checker has seen every article.")] = True,
    csv: Csv = None,
    as_json: AsJson = False,
) -> None:
    """List the ids that seem to be one article: they share a photo, even a cropped one, or an EAN."""
    from consumers.checks.queues import Queues
    from consumers.checks.reports import connected_groups, wait_for_checker
    from consumers.checks.sheets import pairs_sheet
    from infra.kafka import groups
    from infra.kafka.switch import read_switch
    from infra.stores.catalogue import read_articles

    with connected() as kafka:
        version, queues = read_switch(kafka).live, Queues()
        if wait:
            with progress("comparing", lambda: groups.lag(kafka, groups.checks(version))) as update:
                wait_for_checker(kafka, version, update)
        queues.refresh(kafka)
    found = queues.pairs(lambda _: {*read_articles(kafka.settings, version, [])["article_id"].to_pylist()})
    joined = connected_groups(pair["article_ids"] for pair in found)
    document = {"model_version": version, "pairs": found, "groups": joined}
    _report(document, pairs_sheet(found), "No duplicates found.", csv, as_json)


@app.command()
def brands(everything: Everything = False, csv: Csv = None, as_json: AsJson = False) -> None:
    """List the articles that do not look like their brand. The score is the chance that the brand is wrong."""
    _report_tags(True, everything, csv, as_json)


@app.command()
def tags(everything: Everything = False, csv: Csv = None, as_json: AsJson = False) -> None:
    """List the attributes that the photos contradict, then the missing ones, with what the photos suggest."""
    _report_tags(False, everything, csv, as_json)


@app.command()
def fit(as_json: AsJson = False) -> None:
    """Learn now what each brand and attribute value looks like. The checker also does so as the catalogue grows."""
    from consumers.checks.fit import labelled, read_lake
    from consumers.checks.learning import learn_looks
    from consumers.checks.looks import FIT
    from consumers.checks.verdicts import Verdicts
    from infra.kafka.switch import read_switch
    from pipeline.promotion.fitted import Fitted

    with connected() as kafka:
        version, verdicts = read_switch(kafka).live, Verdicts.read(kafka)
    articles = read_lake(kafka.settings, version)
    with progress("fitting", lambda: len(articles)) as update:
        looks = learn_looks(counting(labelled(articles, verdicts), update))
    Fitted(kafka.settings, FIT).save(version, looks.to_bytes())
    headings = ["name", "articles", "values", "accuracy", "baseline"]
    attributes = looks.summary.attributes.values()
    learnt = [each.model_dump(include=set(headings)) | {"values": len(each.values)} for each in attributes]
    document = {"model_version": version, "articles": len(articles), "attributes": learnt}
    sheet: Sheet = headings, [[each[heading] for heading in headings] for each in learnt]
    _report(
        document, sheet, f"No attribute is shared by enough of the {len(articles):,} articles.", None, as_json
    )


@app.command()
def correct(
    article_id: Annotated[str, typer.Argument(metavar="ID")],
    values: Annotated[
        list[str], typer.Argument(metavar="NAME=VALUE...", help="NAME= alone: it does not apply.")
    ],
) -> None:
    """Give an attribute's right values. The shop's own ones confirm it."""
    from consumers.search.space import by_name
    from fashiondna.client import call

    for name, right in by_name(pairs(values, "correct")).items():
        decision = call(
            "POST", "checks/decisions/tag", json={"article_id": article_id, "name": name, "values": right}
        )
        say(f"{decision['subject'][1]}: {decision['verdict']}")


@app.command()
def pair(
    article_ids: Annotated[tuple[str, str], typer.Argument(metavar="ID ID")],
    same: Annotated[bool, typer.Option("--same/--different", help="One of the two is required.")],
) -> None:
    """Say whether two ids are one article."""
    from fashiondna.client import call

    call("POST", "checks/decisions/duplicate", json={"article_ids": article_ids, "same": same})


@app.command()
def decisions(csv: Csv = None, as_json: AsJson = False) -> None:
    """List what staff have decided, for the shop to take into its own catalogue."""
    from consumers.checks.sheets import decisions_sheet
    from consumers.checks.verdicts import Verdicts

    with connected() as kafka:
        made = list(Verdicts.read(kafka))
    _report(
        [each.model_dump(mode="json") for each in made],
        decisions_sheet(made),
        "No decisions yet.",
        csv,
        as_json,
    )
