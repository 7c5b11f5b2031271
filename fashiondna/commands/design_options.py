"""The options of the `design` commands, and how they become a brief and rules."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fashiondna.terminal import pairs
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from consumers.design.rules import Rules
    from consumers.design.study import Brief

Texts = list[str] | None

Segment = Annotated[
    str | None, typer.Option(help="A segment of the feedback, or a cluster. By default everyone.")
]
Season = Annotated[
    str | None, typer.Option(help="spring, summer, autumn, winter, or months such as nov-feb.")
]
From = Annotated[
    str | None, typer.Option("--from", metavar="DATE", help="By default a year before the last day.")
]
To = Annotated[
    str | None, typer.Option("--to", metavar="DATE", help="Included. By default the latest feedback's.")
]
Category = Annotated[str | None, typer.Option(help="By default every category.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32)]
Count = Annotated[
    int | None, typer.Option("-n", "--proposals", help="How many proposals. 10 unless a rule says.")
]
Lock = Annotated[Texts, typer.Option(metavar="NAME=VALUE", help="Every proposal has this value.")]
Forbid = Annotated[Texts, typer.Option(metavar="NAME=VALUE,...", help="No proposal has all of these.")]
Link = Annotated[Texts, typer.Option(metavar="NAME,NAME...", help="These genes travel as a unit.")]
Ignore = Annotated[Texts, typer.Option(metavar="NAME", help="This attribute is not a gene.")]
Weight = Annotated[
    Texts, typer.Option(metavar="ASPECT=NUMBER", help="Of style, fit, size or price. Each is 1.")
]
Selection = Annotated[str | None, typer.Option(metavar="top|roulette")]
Crossover = Annotated[str | None, typer.Option(metavar="model|uniform|k-point")]
Mutation = Annotated[str | None, typer.Option(metavar="model|uniform|boundary|frequency")]


@contextmanager
def validating() -> Iterator[None]:
    from pydantic import ValidationError

    from schemas.events import explain

    try:
        yield
    except ValidationError as error:
        raise FashionDNAError(explain(error)) from None


def brief_of(
    segment: str | None,
    season: str | None,
    first: str | None,
    last: str | None,
    category: str | None,
    seed: int,
) -> "Brief":
    from consumers.design.rules import Audience
    from consumers.design.study import Brief

    with validating():
        audience = Audience(segment=segment, season=season)
    return Brief(audience, _day(first, "--from"), _day(last, "--to"), category, seed)


def with_options(
    rules: "Rules",
    category: str | None,
    lock: Texts,
    forbid: Texts,
    link: Texts,
    ignore: Texts,
    weight: Texts,
    **settings: Any,
) -> "Rules":
    """The rules with these added. Locks and forbidden combinations hold in `category`, or in all."""
    fields = rules.model_dump()
    added: dict[str, list[Any]] = {
        "locks": [
            {"attributes": {name: value}, "category": category} for name, value in pairs(lock, "--lock")
        ],
        "forbidden": [
            {"attributes": dict(pairs(each.split(","), "--forbid")), "category": category}
            for each in forbid or ()
        ],
        "linked": [each.split(",") for each in link or ()],
        "ignored": ignore or [],
    }
    for name, more in added.items():
        fields[name] = [each for each in fields[name] if each not in more] + more
    fields["weights"] |= dict(pairs(weight, "--weight"))
    with validating():
        return rules.model_validate(
            fields | {name: value for name, value in settings.items() if value is not None}
        )


def _day(text: str | None, option: str) -> date | None:
    try:
        return None if text is None else datetime.fromisoformat(text).date()
    except ValueError:
        raise FashionDNAError(f"{option} takes a date such as 2026-03-31, not {text!r}") from None
