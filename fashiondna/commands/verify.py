"""Checking the stores against the log, and following one article."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fashiondna.terminal import AsJson, connected, plain, print_json, print_table, progress, say
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from consumers.verify.checking import Finding

EXAMPLES_SHOWN, EXAMPLES_LISTED = 10, 1000


def verify(
    repair: Annotated[
        bool, typer.Option("--repair", help="Restore what differs from the log. Nothing is embedded again.")
    ] = False,
    timeout: Annotated[
        float, typer.Option(min=0, help="Wait this many seconds for a writer that makes no progress.")
    ] = 20,
    as_json: AsJson = False,
) -> None:
    """Compare the index and the lake with their topics. Fails where they differ."""
    from consumers.verify.checking import Checker, copies

    with connected() as kafka, progress("comparing", lambda: 0) as update:
        done = 0

        def on_rows(rows: int) -> None:
            nonlocal done
            done += rows
            update(done)

        findings = Checker(timeout, on_rows).check(list(copies(kafka)), repair)
    differing = [each for each in findings if not each.agrees]
    if as_json:
        print_json({"ok": not differing, "stores": list(map(_document, findings))})
    else:
        print_table(
            ["store", "rows", "state"],
            (
                [
                    each.store,
                    f"{each.rows:,}",
                    f"repaired ({each.repaired})" if each.repaired else each.summary(),
                ]
                for each in findings
            ),
        )
        for each in differing:
            for key, problem in each.differences.select("key", "problem").head(EXAMPLES_SHOWN).iter_rows():
                print(f"{each.store}: {plain(key)} is {problem}")
    for each in findings:
        if each.stalled:
            say(f"{each.store}: {each.stalled}")
    if differing:
        advice = "could not be repaired" if repair else "differs from the log; `verify --repair` restores it"
        raise FashionDNAError(f"{differing[0].store} ({differing[0].summary()}) {advice}")


def _document(finding: "Finding") -> dict[str, Any]:
    return {
        "store": finding.store,
        "rows": finding.rows,
        **finding.counts(),
        "differences": finding.differences.select("key", "problem").head(EXAMPLES_LISTED).to_dicts(),
        "damage": finding.damage,
        "stalled": finding.stalled,
        "repaired": finding.repaired,
    }


def trace(article_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Say where one article is, and why."""
    from consumers.verify.trace import Trace

    with connected() as kafka:
        verdict, steps = Trace(kafka, article_id).follow()
    if as_json:
        print_json({"article_id": article_id, "verdict": verdict, "steps": list(map(asdict, steps))})
        return
    print(f"{plain(verdict)}.\n")
    print_table(["place", "state"], ([step.place, step.state] for step in steps))
