"""What a shop publishes to the `feedback` topic."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from schemas.events import Identifier


class FeedbackEvent(BaseModel):
    """Something that happened to an article, which need not have been onboarded."""

    article_id: Identifier
    occurred_at: datetime
    kind: Literal["view", "send", "sale", "return", "rating", "stock"]
    event_id: Identifier | None = None
    quantity: int = Field(1, ge=0, description="For `stock`, the level.")
    customer_id: Identifier | None = None
    segment: Identifier | None = None
    fit: Literal["too_small", "too_large", "ok"] | None = None
    positive: bool | None = None
    aspect: Literal["style", "fit", "size", "price"] | None = None


class CountedFeedback(BaseModel):
    """Events of one article, each with its `event_id`. No event is on the topic twice."""

    events: list[FeedbackEvent]
