"""A run for people to read: a JSON document, a printable brief, a spreadsheet, and a proposal's ancestry."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from consumers.design import archive
from consumers.design.designers import Judged, Verdict
from infra.settings import Settings
from infra.stores.lake import read_table, sql_text
from infra.stores.objects import MissingObjectError, Objects
from schemas import tables
from schemas.design import Proposal


def run_document(proposals: Sequence[Proposal], judged: Mapping[str, Judged]) -> dict[str, Any]:
    """The run's facts once, and each proposal with its verdict. The vector is left to the topic and the lake."""
    listed = [
        each.model_dump(mode="json", exclude={"run", "embedding"})
        | {"decision": verdict.model_dump(include=set(Verdict.model_fields)) if verdict else None}
        for each, verdict in ((each, judged.get(each.proposal_id)) for each in proposals)
    ]
    return proposals[0].run.model_dump(mode="json") | {"proposals": listed}


def sheet(
    proposals: Sequence[Proposal], judged: Mapping[str, Judged]
) -> tuple[list[str], list[list[object]]]:
    """Headings and rows. An edited design has its edited attributes, and no figures: those were another design's."""
    names = list(dict.fromkeys(name for proposal in proposals for name in proposal.attributes))
    rows: list[list[object]] = []
    for each in proposals:
        verdict, expected = judged.get(each.proposal_id), each.expected
        attributes = (verdict or each).attributes
        figures = [expected.mean, expected.low, expected.high, each.novelty]
        rows.append(
            [
                *(each.rank, each.proposal_id, verdict and verdict.verdict, verdict and verdict.note),
                *(" / ".join(attributes.get(name, ())) for name in names),
                *([None] * len(figures) if verdict and verdict.changes else figures),
                *(*each.parents, each.run.segment, each.run.season, "\n".join(each.reasons)),
            ]
        )
    ends = [
        "expected",
        "low",
        "high",
        "novelty",
        "first_parent",
        "second_parent",
        "for_segment",
        "for_season",
    ]
    return ["rank", "proposal_id", "verdict", "note", *names, *ends, "reasons"], rows


def brief(settings: Settings, proposals: Sequence[Proposal], judged: Mapping[str, Judged]) -> str:
    """One HTML file with its photos inside, a page for each design that was not rejected."""
    run = proposals[0].run
    kept = [
        each
        for each in proposals
        if each.proposal_id not in judged or judged[each.proposal_id].verdict != "rejected"
    ]
    shown = {name for each in proposals for name in (*each.parents, *each.mood_board)}
    # Of any model version, since the run's own may have been retired.
    among = f"article_id IN ({', '.join(map(sql_text, shown))})"
    rows = read_table(settings, tables.EMBEDDINGS, ["article_id", "photos"], among).to_pylist()
    objects, photos = Objects(settings), {}
    for article_id, key in {row["article_id"]: row["photos"][0] for row in rows}.items():
        with suppress(MissingObjectError):
            photos[article_id] = b64encode(objects.get(key)).decode()
    templates = Environment(
        loader=PackageLoader("consumers.design"), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("brief.html").render(run=run, proposals=kept, judged=judged, photos=photos)


def lineage(
    settings: Settings, proposal_id: str, judged: Mapping[str, Judged], run_id: str | None = None
) -> dict[str, dict[str, Any]]:
    """The proposal and every proposal among its ancestors, by id. A parent that is not listed is an article."""
    found: dict[str, dict[str, Any]] = {}
    waiting = [proposal_id]
    while waiting:
        if (name := waiting.pop()) not in found:
            verdict = judged.get(name)
            # A design can be proposed again from other parents. What counts is what the designers saw.
            proposal = archive.read_proposal(settings, name, verdict.run_id if verdict else run_id)
            found[name] = {
                "generation": proposal.generation,
                "verdict": verdict and verdict.verdict,
                "attributes": (verdict or proposal).attributes,
                "parents": proposal.parents,
            }
            waiting += archive.among_proposals(settings, proposal.parents)
    return found
