"""Design evolution: breeding proposals, and the rules that it keeps to."""

from typing import Annotated

import typer

from fashiondna.commands import design_options as options
from fashiondna.commands import design_review as review
from fashiondna.terminal import AsJson, connected, pairs, print_json, print_table, progress, say
from infra.errors import FashionDNAError

app = typer.Typer(help="Propose new designs from customers' feedback, and judge them.", rich_markup_mode=None)


@app.command()
def run(
    segment: options.Segment = None,
    season: options.Season = None,
    first: options.From = None,
    last: options.To = None,
    category: options.Category = None,
    proposals: options.Count = None,
    lock: options.Lock = None,
    forbid: options.Forbid = None,
    link: options.Link = None,
    ignore: options.Ignore = None,
    weight: options.Weight = None,
    selection: options.Selection = None,
    crossover: options.Crossover = None,
    mutation: options.Mutation = None,
    seed: options.Seed = 0,
    at: Annotated[
        options.Texts, typer.Option(metavar="TABLE=VERSION", help="Read an earlier Delta version.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Breed a generation, and write it to the lake and the `designs` topic. Options add to the stored rules."""
    from consumers.design import archive
    from consumers.design.designers import read_designers
    from consumers.design.job import propose
    from consumers.design.snapshot import Snapshot
    from infra.kafka.switch import read_switch

    brief = options.brief_of(segment, season, first, last, category, seed)
    if not all(version.isdecimal() for _, version in pairs(at, "--at")):
        raise FashionDNAError("--at takes a table and a whole number, such as feedback=12")
    with connected() as kafka:
        designers = read_designers(kafka)
        methods = {
            "proposals": proposals,
            "selection": selection,
            "crossover": crossover,
            "mutation": mutation,
        }
        designers.rules = options.with_options(
            designers.rules, None, lock, forbid, link, ignore, weight, **methods
        )
        snapshot = Snapshot(kafka.settings, {table: int(version) for table, version in pairs(at, "--at")})
        with progress("categories bred", lambda: 0) as update:
            bred = propose(snapshot, read_switch(kafka).live, brief, designers, on_progress=update)
        stored = archive.store(kafka.settings, bred)
        archive.announce(kafka, stored[0].run.run_id)
    review.print_run(stored, designers.judged, as_json)


@app.command()
def parents(
    segment: options.Segment = None,
    season: options.Season = None,
    first: options.From = None,
    last: options.To = None,
    category: options.Category = None,
    weight: options.Weight = None,
    seed: options.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Rank the candidate parents, and show which would breed."""
    from consumers.design.candidates import candidates
    from consumers.design.designers import read_designers
    from consumers.design.snapshot import Snapshot
    from infra.kafka.switch import read_switch

    brief = options.brief_of(segment, season, first, last, category, seed)
    with connected() as kafka:
        designers = read_designers(kafka)
        designers.rules = options.with_options(designers.rules, None, None, None, None, None, weight)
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
def rules(
    clear: Annotated[bool, typer.Option("--clear", help="Start from the defaults.")] = False,
    category: Annotated[
        str | None, typer.Option(help="Where --lock and --forbid hold. By default in all.")
    ] = None,
    proposals: options.Count = None,
    lock: options.Lock = None,
    forbid: options.Forbid = None,
    link: options.Link = None,
    ignore: options.Ignore = None,
    weight: options.Weight = None,
    selection: options.Selection = None,
    crossover: options.Crossover = None,
    mutation: options.Mutation = None,
    nightly: Annotated[
        options.Texts,
        typer.Option(metavar="SEGMENT[@SEASON]", help="Whom to design for each night. @SEASON is everyone."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the rules that every run keeps to, or add to them."""
    from consumers.design.designers import read_rules, save_rules
    from consumers.design.rules import Rules

    audiences = [
        {"segment": segment or None, "season": season or None}
        for segment, _, season in (each.partition("@") for each in nightly or ())
    ]
    methods = {"proposals": proposals, "selection": selection, "crossover": crossover, "mutation": mutation}
    with connected() as kafka:
        old = read_rules(kafka)
        new = options.with_options(
            Rules() if clear else old,
            category,
            lock,
            forbid,
            link,
            ignore,
            weight,
            nightly=audiences or None,
            **methods,
        )
        if new != old:
            save_rules(kafka, new)
    if as_json:
        print_json(new.model_dump())
    else:
        print_table(["rule", "value"], new.model_dump().items())


for command in review.COMMANDS:
    app.command()(command)
