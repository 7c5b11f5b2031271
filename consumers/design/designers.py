"""What designers have decided: rules, parents, and verdicts on proposals."""

from functools import partial
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from consumers.design.rules import Rules, gene_key
from infra.errors import FashionDNAError
from infra.kafka.cluster import Kafka
from infra.kafka.decisions import decide, decided, undo
from schemas.decisions import Decision
from schemas.design import Proposal
from schemas.events import Identifier

RULES, PARENT, VERDICT, TAG = "design-rules", "design-parent", "design", "tag"

Mark = Literal["chosen", "struck"]


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    verdict: Literal["accepted", "rejected", "edited"]
    changes: dict[Identifier, list[Identifier]] = Field(
        {}, max_length=50, description="An edit's new values."
    )
    blamed: list[Identifier] = Field(
        [], max_length=50, description="The attributes that a rejection is about."
    )
    note: str = Field("", max_length=2000)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if (self.verdict == "edited") != bool(self.changes) or not all(self.changes.values()):
            raise ValueError("an edit, and only an edit, gives new values for some attributes")
        if self.blamed and self.verdict != "rejected":
            raise ValueError("only a rejection blames attributes")
        return self


class Judged(Verdict):
    """It holds the proposal's own facts too, so that it steers whatever becomes of the lake."""

    proposed: dict[str, list[str]]
    category: str | None
    segment: str | None
    generation: int
    run_id: str

    @property
    def attributes(self) -> dict[str, list[str]]:
        return self.proposed | self.changes


class Designers(BaseModel):
    rules: Rules = Rules()
    marks: dict[str, Mark] = {}
    judged: dict[str, Judged] = {}  # by proposal, oldest first
    corrections: dict[tuple[str, ...], list[str]] = {}


def read_rules(kafka: Kafka) -> Rules:
    stored = decided(kafka, RULES).get(())
    return Rules.model_validate(stored.details) if stored else Rules()


def read_marks(kafka: Kafka) -> dict[str, str]:
    return {subject[0]: decision.verdict for subject, decision in decided(kafka, PARENT).items()}


def read_judged(kafka: Kafka) -> dict[str, Judged]:
    decisions = sorted(decided(kafka, VERDICT).values(), key=lambda decision: decision.decided_at)
    return {
        each.subject[0]: Judged.model_validate({**each.details, "verdict": each.verdict})
        for each in decisions
    }


def read_designers(kafka: Kafka) -> Designers:
    tags = decided(kafka, TAG)
    return Designers(
        rules=read_rules(kafka),
        marks=read_marks(kafka),
        judged=read_judged(kafka),
        corrections={
            subject: each.details["values"] for subject, each in tags.items() if "values" in each.details
        },
    )


def save_rules(kafka: Kafka, rules: Rules) -> None:
    decide(kafka, [Decision(kind=RULES, subject=[], verdict="set", details=rules.model_dump(mode="json"))])


def mark_parent(kafka: Kafka, parent: str, mark: Mark | None) -> None:
    if mark:
        decide(kafka, [Decision(kind=PARENT, subject=[parent], verdict=mark)])
    else:
        undo(kafka, PARENT, [parent])


def judge(kafka: Kafka, proposal: Proposal, verdict: Verdict | None) -> Judged | None:
    """None takes the last verdict back."""
    if verdict is None:
        undo(kafka, VERDICT, [proposal.proposal_id])
        return None
    own = partial(_gene_named, proposal)
    changes = {
        own(name): values
        for name, values in verdict.changes.items()
        if values != proposal.attributes[own(name)]
    }
    if verdict.changes and not changes:
        raise FashionDNAError("the edit changes nothing")
    judged = Judged(
        verdict=verdict.verdict,
        changes=changes,
        blamed=list(map(own, verdict.blamed)),
        note=verdict.note,
        proposed=proposal.attributes,
        category=proposal.category,
        segment=proposal.run.segment,
        generation=proposal.generation,
        run_id=proposal.run.run_id,
    )
    details = judged.model_dump(exclude={"verdict"})
    decide(
        kafka,
        [Decision(kind=VERDICT, subject=[proposal.proposal_id], verdict=judged.verdict, details=details)],
    )
    return judged


def _gene_named(proposal: Proposal, name: str) -> str:
    """As the proposal spells it."""
    genes = {gene_key(gene): gene for origin in proposal.origins for gene in origin.attributes}
    if gene_key(name) not in genes:
        raise FashionDNAError(f"the proposal has no gene {name!r}, only {', '.join(sorted(genes.values()))}")
    return genes[gene_key(name)]
