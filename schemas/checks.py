"""What the catalogue checks found, on the `checks` topic."""

from typing import Literal

from pydantic import BaseModel, Field


class Duplicate(BaseModel):
    """Another article that seems to be this one. A pair is on the record of at least one of the two."""

    article_id: str
    evidence: Literal["photo", "ean"]
    shared: tuple[str, str] = Field(
        description="Of this article and the other: the renditions' keys, or the EAN."
    )
    similarity: float = Field(description="The cosine of the two embeddings.")


class Suggestion(BaseModel):
    value: str
    confidence: float = Field(ge=0, le=1)


class TagFinding(BaseModel):
    """An attribute held against the photos."""

    name: str
    problem: Literal["doubtful", "missing"] | None = Field(
        description="Null only in a report of all articles."
    )
    claimed: list[str] = Field(description="The shop's values.")
    suggestions: list[Suggestion] = Field(description="What the photos look like, best first.")
    score: float = Field(
        ge=0,
        le=1,
        description="The chance that the claim is wrong or, with none, that the suggestion is right.",
    )


class Findings(BaseModel):
    """What is open about an article. One with nothing open has no record, or a tombstone."""

    article_id: str
    model_version: str
    duplicates: list[Duplicate] = Field(default_factory=list)
    brand: TagFinding | None = Field(
        None, description="Set where the photos do not look like the claimed brand."
    )
    tags: list[TagFinding] = Field(default_factory=list)
