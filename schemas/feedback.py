"""What a shop publishes to the `feedback` topic, and what our services make of it."""

import time
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from schemas.events import ArticleDetails, Identifier, InvalidEventError, explain

# A day's number or a spreadsheet's, read as seconds, lands before this.
EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)
# Fits count back from the latest event, so one mistyped year would spoil them.
SECONDS_AHEAD = 366 * 86_400
LARGEST_QUANTITY = 10**9
# With the longest ids, a record of this many still fits Kafka's megabyte.
EVENTS_PER_RECORD = 200
NEEDS_LEVEL = "quantity: a stock event needs its level"


def _plausible(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment < EARLIEST:
        raise ValueError(f"is before {EARLIEST.year}")
    if moment.timestamp() > time.time() + SECONDS_AHEAD:
        raise ValueError("is over a year in the future")
    return moment.astimezone(UTC)


class FeedbackEvent(BaseModel):
    """Something that happened to an article, which need not have been onboarded. Other fields are ignored."""

    model_config = ConfigDict(hide_input_in_errors=True)

    article_id: Identifier
    occurred_at: Annotated[datetime, AfterValidator(_plausible)] = Field(
        description="UTC where it names no zone."
    )
    kind: Literal["view", "send", "sale", "return", "rating", "stock"]
    event_id: Identifier | None = Field(
        None, description="Events with the same article, kind and event_id count once."
    )
    quantity: int = Field(1, ge=0, le=LARGEST_QUANTITY, description="For `stock`, the level, and required.")
    customer_id: Identifier | None = None
    segment: Identifier | None = None
    fit: Literal["too_small", "too_large", "ok"] | None = None
    positive: bool | None = None
    aspect: Literal["style", "fit", "size", "price"] | None = None

    @model_validator(mode="after")
    def _stock_has_level(self) -> Self:
        if self.kind == "stock" and "quantity" not in self.model_fields_set:
            raise ValueError(NEEDS_LEVEL)
        return self


class CountedFeedback(BaseModel):
    """Events of one article, each with its `event_id`. No event is on `feedback.counted` twice."""

    events: list[FeedbackEvent]


class SeenFeedback(BaseModel):
    """Events that have been counted, kept for good so that none counts again."""

    fingerprints: str = Field(description="Eight bytes an event, in Base64.")


class ForgottenCustomer(BaseModel):
    """Keyed by the SHA-256 of the customer's id."""

    forgotten_at: datetime


def validate_feedback(fields: Any) -> FeedbackEvent:
    """An empty field is an absent one. Raises InvalidEventError."""
    if not isinstance(fields, dict):
        raise InvalidEventError("the event is not a JSON object")
    try:
        return FeedbackEvent.model_validate(
            {name: value for name, value in fields.items() if value is not None and value != ""}
        )
    except ValidationError as error:
        readable = all(cause["loc"][:1] != ("article_id",) for cause in error.errors())
        article_id = ArticleDetails(article_id=fields["article_id"]).article_id if readable else None
        raise InvalidEventError(explain(error), article_id) from None
