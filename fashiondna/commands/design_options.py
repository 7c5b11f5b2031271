"""The options of the `design` commands, and how they become a brief and rules."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fashiondna.option_groups import option_group
from fashiondna.terminal import pairs
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from consumers.design.rules import Rules
    from consumers.design.study import Brief

Texts = list[str] | None
Weight = Annotated[
    Texts, typer.Option(metavar="ASPECT=NUMBER", help="Of style, fit, size or price. Each is 1.")
]


@contextmanager
def validating() -> Iterator[None]:
    from pydantic import ValidationError

    from schemas.events import explain

    try:
        yield
    except ValidationError as error:
        raise FashionDNAError(explain(error)) from None


def _brief(
    segment: Annotated[
        str | None, typer.Option(help="A segment of the feedback, or a cluster. By default everyone.")
    ] = None,
    season: Annotated[
        str | None, typer.Option(help="spring, summer, autumn, winter, or months such as nov-feb.")
    ] = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="By default a year before the last day.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="Included. By default the latest feedback's.")
    ] = None,
    category: Annotated[str | None, typer.Option(help="By default every category.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="For whatever is left to chance.")] = 0,
) -> "Brief":
    from consumers.design.rules import Audience
    from consumers.design.study import Brief

    with validating():
        audience = Audience(segment=segment, season=season)
    return Brief(audience, _day(first, "--from"), _day(last, "--to"), category, seed)


@dataclass(frozen=True)
class RuleOptions:
    proposals: Annotated[
        int | None, typer.Option("-n", "--proposals", help="How many proposals. 10 unless a rule says.")
    ] = None
    lock: Annotated[Texts, typer.Option(metavar="NAME=VALUE", help="Every proposal has this value.")] = None
    forbid: Annotated[Texts, typer.Option(metavar="NAME=VALUE,...", help="No proposal has all of these.")] = (
        None
    )
    link: Annotated[Texts, typer.Option(metavar="NAME,NAME...", help="These genes travel as a unit.")] = None
    ignore: Annotated[Texts, typer.Option(metavar="NAME", help="This attribute is not a gene.")] = None
    weight: Weight = None
    selection: Annotated[str | None, typer.Option(metavar="top|roulette")] = None
    crossover: Annotated[str | None, typer.Option(metavar="model|uniform|k-point")] = None
    mutation: Annotated[str | None, typer.Option(metavar="model|uniform|boundary|frequency")] = None

    def added_to(self, rules: "Rules", category: str | None = None, nightly: Texts = None) -> "Rules":
        """Locks and forbidden combinations hold in `category`, or in all. `nightly` replaces the earlier list."""
        fields = rules.model_dump()
        added: dict[str, list[Any]] = {
            "locks": [
                {"attributes": {name: value}, "category": category}
                for name, value in pairs(self.lock, "--lock")
            ],
            "forbidden": [
                {"attributes": _combination(each), "category": category} for each in self.forbid or ()
            ],
            "linked": [each.split(",") for each in self.link or ()],
            "ignored": self.ignore or [],
        }
        for name, more in added.items():
            fields[name] = [each for each in fields[name] if each not in more] + more
        fields["weights"] |= dict(pairs(self.weight, "--weight"))
        for name in ("proposals", "selection", "crossover", "mutation"):
            if (value := getattr(self, name)) is not None:
                fields[name] = value
        if nightly:
            fields["nightly"] = [
                {"segment": segment or None, "season": season or None}
                for segment, _, season in (each.partition("@") for each in nightly)
            ]
        with validating():
            return rules.model_validate(fields)


takes_brief, takes_rules = option_group("brief", _brief), option_group("options", RuleOptions)


def _combination(text: str) -> dict[str, str]:
    named = pairs(text.split(","), "--forbid")
    if len(dict(named)) < len(named):
        raise FashionDNAError(f"--forbid {text} names an attribute twice: give each value its own --forbid")
    return dict(named)


def _day(text: str | None, option: str) -> date | None:
    try:
        return None if text is None else datetime.fromisoformat(text).date()
    except ValueError:
        raise FashionDNAError(f"{option} takes a date such as 2026-03-31, not {text!r}") from None
