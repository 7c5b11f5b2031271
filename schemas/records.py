"""What our own services write to their topics."""

import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from schemas import limits
from schemas.events import ArticleDetails, OnboardingEvent
from schemas.revisions import Stamp

DIMENSIONS = 128
STARTER = "starter"
# Of the topics, tables, collections and object store. Raise it with a migration. A model has its own.
FORMAT = 1

# A version's name becomes part of a topic, a collection, a path and a Delta predicate.
VERSION_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
Version = Annotated[str, StringConstraints(pattern=VERSION_PATTERN)]


def _unit_length(vector: list[float]) -> list[float]:
    if not abs(math.hypot(*vector) - 1) < 1e-3:  # written so that NaN fails too
        raise ValueError("is not of unit length")
    return vector


class AcceptedEvent(BaseModel):
    """A valid event with its place in the article's history."""

    origin: Stamp
    revision: Stamp
    event: OnboardingEvent


class Article(ArticleDetails):
    """The current state of an article whose photos are safely stored."""

    origin: Stamp
    revision: Stamp
    photos: list[str] = Field(min_length=1, description="The renditions' keys in the object store.")


class Tag(BaseModel):
    name: str
    value: str
    confidence: float = Field(ge=0, le=1)


class Embedding(Article):
    """An article with its fingerprint. Only vectors of one `model_version` can be compared."""

    model_version: Version
    embedding: Annotated[
        list[float], Field(min_length=DIMENSIONS, max_length=DIMENSIONS), AfterValidator(_unit_length)
    ]
    tags: list[Tag] = Field(default_factory=list, description="Predicted by a trained model, best first.")


class DeadLetter(BaseModel):
    """An event that could not be taken, with the reason."""

    origin: Stamp
    article_id: str | None
    stage: str = Field(description="The command or service that refused it.")
    reason: str
    event: str = Field(description="The original event as text, cut short only where it is oversized.")
    retrying: bool = Field(False, description="Intake is still trying, and clears the letter on success.")

    def to_json(self) -> bytes:
        payload = self.model_dump_json().encode()
        if len(payload) <= 3 * limits.EVENT_BYTES:
            return payload
        # It has to fit a Kafka record. A valid event at most doubles when it is quoted.
        cut = {"event": self.event[:16384], "reason": self.reason[:4096]}
        return self.model_copy(update=cut).model_dump_json().encode()


class ModelRequest(BaseModel):
    """Asks the promoter to change the switch."""

    action: Literal["backfill", "promote", "retire"]
    version: Version


class ModelSwitch(BaseModel):
    """The one record that says which version answers queries, and which ones are kept up to date."""

    format: int = Field(FORMAT, description="Of every topic's records.")
    live: Version
    running: list[Version]
    promoting: Version | None = Field(None, description="Goes live once its stores have caught up.")
    previous: Version | None = Field(None, description="What a rollback returns to.")
    retiring: list[Version] = Field(default_factory=list, description="Their vectors are being deleted.")
    problem: str | None = Field(None, description="Why the last promotion was given up.")

    @model_validator(mode="after")
    def _live_is_running(self) -> Self:
        if self.live not in self.running:
            raise ValueError("the live version must be running")
        return self
