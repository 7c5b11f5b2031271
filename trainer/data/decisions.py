"""What staff decided in review, as labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from infra.attributes import folded
from schemas.decisions import Decision
from trainer.data.pack import Record

KINDS = "tag", "duplicate"


def with_decisions(records: Iterable[Record], decisions: Iterable[Decision]) -> Iterator[Record]:
    """A decision outweighs the shop's record. One about an article that is gone changes nothing."""
    tags: dict[str, list[tuple[str, list[str], Any]]] = defaultdict(list)
    is_same_as: dict[str, dict[str, bool]] = defaultdict(dict)
    for decision in sorted(decisions, key=lambda each: each.decided_at.timestamp()):
        match decision.kind, decision.subject, decision.verdict, decision.details:
            case "tag", [article_id, name], "corrected" | "confirmed", {"values": [*right]}:
                tags[article_id].append((name, list(map(str, right)), decision.details.get("claimed")))
            case "duplicate", [_, _] as pair, "same" | "different" as verdict, _:
                is_same_as[min(pair)][max(pair)] = verdict == "same"
    for record in records:
        article_id, attributes = record.details.article_id, record.details.attributes
        for name, right, claimed in tags.get(article_id, ()):
            spelling = next((each for each in attributes if folded(each) == folded(name)), name)
            # It lapses once the shop writes other values than those that staff saw.
            if not isinstance(claimed, list) or set(map(str, claimed)) == set(attributes.get(spelling, ())):
                attributes = attributes | {spelling: right}
        details = record.details.model_copy(update={"attributes": attributes})
        yield replace(record, details=details, is_same_as=is_same_as.get(article_id, {}))
