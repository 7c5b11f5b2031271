"""Proposed designs, on the `designs` topic and in the lake."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

Mutation = Literal["promising", "under-represented", "preferred", "exploring", "random"]


class Run(BaseModel):
    """What a set of proposals was made for, and from."""

    run_id: str
    created_at: datetime
    night: date | None = Field(description="Empty for a run by hand.")
    segment: str | None = Field(description="Empty for all customers.")
    season: str | None
    first_day: date
    last_day: date
    measure: str = Field(description="What counted as positive feedback.")
    seed: int
    versions: dict[str, int] = Field(description="Of the Delta tables that were read.")
    model_version: str
    notes: list[str]


class Origin(BaseModel):
    """Where a gene, or a unit of linked genes, came from."""

    attributes: dict[str, list[str]]
    source: Literal["parent", "both", "mutation", "lock"]
    parent: str | None = None
    mutation: Mutation | None = None
    confident: bool = Field(False, description="The 90% interval of its gain lies above zero.")
    reason: str


class Expected(BaseModel):
    """The share of positive feedback, with a 90% interval."""

    mean: float
    low: float
    high: float
    baseline: float = Field(description="That of the category's articles, on average.")


class Proposal(BaseModel):
    """Keyed by `proposal_id`, which is the same whenever that design is proposed for that audience."""

    proposal_id: str
    rank: int
    category: str | None
    generation: int = Field(description="1 where both parents are articles.")
    parents: list[str] = Field(description="Articles, or proposals that designers accepted.")
    attributes: dict[str, list[str]]
    reasons: list[str]
    origins: list[Origin]
    expected: Expected
    novelty: float = Field(description="The cosine distance to the nearest article of the category.")
    mood_board: list[str] = Field(description="The nearest articles, nearest first.")
    embedding: list[float] = Field(description="The predicted place in the space of `run.model_version`.")
    run: Run
