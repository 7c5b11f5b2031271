"""Findings and decisions as rows, for a terminal or a spreadsheet."""

from collections.abc import Iterable, Mapping
from typing import Any

from consumers.checks.verdicts import TAG
from schemas.decisions import Decision

Sheet = tuple[list[str], list[list[object]]]

FINDING_HEADINGS = ["score", "article_id", "attribute", "problem", "claimed", "looks_like", "title"]


def pairs_sheet(pairs: Iterable[Mapping[str, Any]]) -> Sheet:
    rows = [[*each["article_ids"], each["status"], each["evidence"], each["similarity"]] for each in pairs]
    return ["article_id", "other_article_id", "status", "evidence", "similarity"], rows


def finding_row(finding: Mapping[str, Any]) -> list[object]:
    return [
        *(finding[name] for name in ("score", "article_id", "name", "problem")),
        " | ".join(finding["claimed"]),
        next((suggestion["value"] for suggestion in finding["suggestions"]), None),
        finding["title"],
    ]


def decisions_sheet(decisions: Iterable[Decision]) -> Sheet:
    rows: list[list[object]] = [
        [
            f"{each.decided_at:%F %T}",
            each.kind,
            *each.subject,
            each.verdict,
            " | ".join(each.details["values"]) if each.kind == TAG else None,
        ]
        for each in decisions
    ]
    return ["decided_at", "kind", "article_id", "attribute_or_other_article", "verdict", "values"], rows
