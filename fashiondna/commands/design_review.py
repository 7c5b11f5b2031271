"""Design evolution: reading proposals, and having the last word."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fashiondna.commands.design_options import Texts, validating
from fashiondna.terminal import AsJson, connected, load, pairs, plain, print_json, print_table, say
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from consumers.design.designers import Judged
    from schemas.design import Proposal

RunId = Annotated[str | None, typer.Argument(metavar="[RUN]", help="By default the latest.")]
ProposalId = Annotated[str, typer.Argument(metavar="PROPOSAL")]
Note = Annotated[str, typer.Option(help="Kept with the decision, and printed in the brief.")]


def print_run(proposals: "Sequence[Proposal]", judged: "Mapping[str, Judged]", as_json: bool) -> None:
    from consumers.design.exports import run_document

    if as_json:
        print_json(run_document(proposals, judged))
        return
    run = proposals[0].run
    whom = ", ".join(filter(None, [run.segment or "all customers", run.season]))
    print(plain(f"Run {run.run_id} for {whom}, from the {run.measure}, {run.first_day} to {run.last_day}."))
    for each in proposals:
        verdict, expected = judged.get(each.proposal_id), each.expected
        values = ", ".join(" / ".join(values) for values in (verdict or each).attributes.values())
        print(
            f"\n{each.rank}. {each.proposal_id}  {plain(values)}"
            + (f"  [{verdict.verdict}]" if verdict else "")
        )
        print(
            f"   expected {expected.mean:.0%} positive ({expected.low:.0%} to {expected.high:.0%}), "
            f"against {expected.baseline:.0%} for the category; novelty {each.novelty:.2f}"
        )
        print(*(f"   - {plain(reason)}" for reason in each.reasons), sep="\n")
    for note in run.notes:
        say(note)


def runs(as_json: AsJson = False) -> None:
    """List the runs, the latest first."""
    from pydantic_core import to_jsonable_python

    from consumers.design.archive import list_runs

    found = to_jsonable_python(list_runs(load()))
    if as_json:
        print_json(found)
    else:
        print_table(["run", "created", "night", "segment", "season"], (list(run.values()) for run in found))


def show(run_id: RunId = None, as_json: AsJson = False) -> None:
    """Show a run's proposals, with the designers' verdicts."""
    from consumers.design.archive import read_run
    from consumers.design.designers import read_judged

    with connected() as kafka:
        print_run(read_run(kafka.settings, run_id), read_judged(kafka), as_json)


def mark(
    how: Annotated[Literal["chosen", "struck", "none"], typer.Argument(metavar="chosen|struck|none")],
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Articles, or accepted proposals.")],
) -> None:
    """Choose or strike parents for the runs to come."""
    from consumers.design.archive import check_parents
    from consumers.design.designers import mark_parent

    with connected() as kafka:
        if how != "none":
            check_parents(kafka.settings, ids)
        for each in ids:
            mark_parent(kafka, each, None if how == "none" else how)


def accept(proposal_id: ProposalId, note: Note = "") -> None:
    """Accept a proposal. It becomes a parent, and the next generation leans towards it."""
    _judge(proposal_id, verdict="accepted", note=note)


def reject(
    proposal_id: ProposalId,
    blame: Annotated[Texts, typer.Option(metavar="NAME", help="The attribute that is at fault.")] = None,
    note: Note = "",
) -> None:
    """Reject a proposal. It does not come back, and the next generation leans away from it."""
    _judge(proposal_id, verdict="rejected", blamed=blame or [], note=note)


def edit(
    proposal_id: ProposalId,
    values: Annotated[list[str], typer.Argument(metavar="NAME=VALUE...")],
    note: Note = "",
) -> None:
    """Accept a proposal with other values for some attributes."""
    from consumers.search.space import by_name

    _judge(proposal_id, verdict="edited", changes=by_name(pairs(values, "edit")), note=note)


def undo(proposal_id: ProposalId) -> None:
    """Take back the verdict on a proposal."""
    _judge(proposal_id)


def lineage(proposal_id: ProposalId, as_json: AsJson = False) -> None:
    """Show a proposal's ancestors."""
    from consumers.design import exports
    from consumers.design.designers import read_judged

    with connected() as kafka:
        found = exports.lineage(kafka.settings, proposal_id, read_judged(kafka))
    if as_json:
        print_json(found)
    else:
        rows = ([name, each["generation"], each["verdict"], *each["parents"]] for name, each in found.items())
        print_table(["proposal", "generation", "verdict", "first parent", "second parent"], rows)


def export(
    out: Annotated[Path, typer.Option(help="A .csv file, or a printable .html brief.")], run_id: RunId = None
) -> None:
    """Write a run to a file."""
    from consumers.design import archive, exports
    from consumers.design.designers import read_judged
    from infra.spreadsheet import to_csv

    if (suffix := out.suffix.lower()) not in (".csv", ".html"):
        raise FashionDNAError(f"--out must end in .csv or .html, not {out.name!r}")
    with connected() as kafka:
        run = archive.read_run(kafka.settings, run_id), read_judged(kafka)
    out.write_bytes(
        to_csv(*exports.sheet(*run)) if suffix == ".csv" else exports.brief(kafka.settings, *run).encode()
    )


def _judge(proposal_id: str, **verdict: Any) -> None:
    from consumers.design.archive import read_proposal
    from consumers.design.designers import Verdict, judge

    with connected() as kafka, validating():
        judge(kafka, read_proposal(kafka.settings, proposal_id), Verdict(**verdict) if verdict else None)


COMMANDS: list[Callable[..., None]] = [runs, show, mark, accept, reject, edit, undo, lineage, export]
