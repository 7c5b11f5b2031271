"""Feedback from a shop that has no Kafka client."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException
from pydantic import BaseModel, SkipValidation

from fashiondna.web.shop import ShopNow
from infra.kafka.records import Output
from schemas import topics
from schemas.events import InvalidEventError
from schemas.feedback import FeedbackEvent, validate_feedback

EVENTS_PER_REQUEST = 10_000

router = APIRouter(tags=["feedback"])


class Refusal(BaseModel):
    index: int
    reason: str


class Receipt(BaseModel):
    accepted: int
    refused: list[Refusal]


@router.post("/feedback", status_code=202)
def feedback(
    shop: ShopNow,
    # Validated one by one, so that a bad event does not take the others with it.
    events: Annotated[SkipValidation[FeedbackEvent | list[FeedbackEvent]], Body()],
) -> Receipt:
    """One event or a list. It answers once Kafka has them. Give each an `event_id`, and a retry counts once."""
    given: list[Any] = events if isinstance(events, list) else [events]
    if len(given) > EVENTS_PER_REQUEST:
        raise HTTPException(413, f"a request may hold up to {EVENTS_PER_REQUEST} events")
    outputs, refused = [], []
    for index, fields in enumerate(given):
        try:
            event = validate_feedback(fields)
        except InvalidEventError as error:
            refused.append(Refusal(index=index, reason=str(error)))
        else:
            outputs.append(Output(topics.FEEDBACK, event.article_id, event.model_dump_json().encode()))
    if refused and not outputs:
        raise HTTPException(422, refused[0].reason)
    shop.kafka.publish(outputs)
    return Receipt(accepted=len(outputs), refused=refused)
