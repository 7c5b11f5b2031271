"""Design evolution: breeding proposals, and the rules that it keeps to."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from fashiondna.commands import design_review as review
from fashiondna.commands.design_options import RuleOptions, Texts, Weight, takes_brief, takes_rules
from fashiondna.terminal import AsJson, connected, pairs, print_json, print_table, progress, say
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from consumers.design.study import Brief

app = typer.Typer(help="Propose new designs from customers' feedback, and judge them.", rich_markup_mode=None)


@app.command()
@takes_brief
@takes_rules
def run(
    brief: "Brief",
    options: RuleOptions,
    at: Annotated[Texts, typer.Option(metavar="TABLE=VERSION", help="Read an earlier Delta version.")] = None,
    as_json: AsJson = False,
) -> None:
    """Breed a generation, and write it to the lake and the `designs` topic. Options add to the stored rules."""
    from consumers.design import archive
    from consumers.design.designers import read_designers
    from consumers.design.job import propose
    from consumers.design.snapshot import Snapshot
    from infra.kafka.switch import read_switch

    if not all(version.isdecimal() for _, version in pairs(at, "--at")):
        raise FashionDNAError("--at takes a table and a whole number, such as feedback=12")
    with connected() as kafka:
        designers = read_designers(kafka)
        designers.rules = options.added_to(designers.rules)
        snapshot = Snapshot(kafka.settings, {table: int(version) for table, version in pairs(at, "--at")})
        with progress("categories bred", lambda: 0) as update:
            bred = propose(snapshot, read_switch(kafka).live, brief, designers, on_progress=update)
        stored = archive.store(kafka.settings, bred)
        archive.announce(kafka, stored[0].run.run_id)
    review.print_run(stored, designers.judged, as_json)
    if (earlier := stored[0].run).created_at != bred[0].run.created_at:
        say(f"This repeats {earlier.run_id}, which keeps its date: name it to `show` or `export` it.")


@app.command()
@takes_brief
def parents(brief: "Brief", weight: Weight = None, as_json: AsJson = False) -> None:
    """Rank the candidate parents, and show which would breed."""
    from consumers.design.candidates import candidates
    from consumers.design.designers import read_designers
    from consumers.design.snapshot import Snapshot
    from infra.kafka.switch import read_switch

    with connected() as kafka:
        designers = read_designers(kafka)
        designers.rules = RuleOptions(weight=weight).added_to(designers.rules)
        found = candidates(Snapshot(kafka.settings, {}), read_switch(kafka).live, brief, designers)
    if as_json:
        print_json(found)
        return
    print_table(
        ["category", "rank", "article", "fitness", "positive", "mark", "breeds"],
        (
            [
                *(group["category"], each["rank"], each["article_id"], f"{each['fitness']:.2f}"),
                *(f"{each['positive']:.0f} of {each['trials']:.0f}", each["mark"], "yes" * each["breeds"]),
            ]
            for group in found["categories"]
            for each in group["candidates"]
        ),
    )
    for note in found["notes"]:
        say(note)


@app.command()
@takes_rules
def rules(
    options: RuleOptions,
    clear: Annotated[bool, typer.Option("--clear", help="Start from the defaults.")] = False,
    category: Annotated[
        str | None, typer.Option(help="Where --lock and --forbid hold. By default in all.")
    ] = None,
    nightly: Annotated[
        Texts,
        typer.Option(metavar="SEGMENT[@SEASON]", help="Whom to design for each night. @SEASON is everyone."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the rules that every run keeps to, or add to them."""
    from consumers.design.designers import read_rules, save_rules
    from consumers.design.rules import Rules

    with connected() as kafka:
        old = read_rules(kafka)
        new = options.added_to(Rules() if clear else old, category, nightly)
        if new != old:
            save_rules(kafka, new)
    if as_json:
        print_json(new.model_dump())
    else:
        stored = new.model_dump(mode="json").items()
        print_table(
            ["rule", "value"], ([name, json.dumps(value, ensure_ascii=False)] for name, value in stored)
        )


for command in review.COMMANDS:
    app.command()(command)
