"""The pipeline's health, and its dead letters."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request
from pydantic import BaseModel

from fashiondna.web.parameters import Count
from fashiondna.web.shop import ShopNow
from pipeline import dead_letters
from producers.uploads import Uploads
from schemas.records import DeadLetter
from schemas.revisions import time_of

router = APIRouter(tags=["health"])


class Letter(DeadLetter):
    received: datetime


class Letters(BaseModel):
    total: int
    letters: list[Letter]


class Replayed(BaseModel):
    sent: int
    cleared: int
    kept: int


@router.get("/status")
def status(request: Request) -> dict[str, Any]:
    """What `fashiondna status --json` prints."""
    from fashiondna.status import system_status

    return system_status(request.app.state.resources.context.kafka)  # it reports an outage, and gives no 503


@router.get("/dead-letters")
def list_letters(shop: ShopNow, k: Count = 50, offset: Annotated[int, Query(ge=0)] = 0) -> Letters:
    """Newest first, without those that a newer event has superseded."""
    letters = dead_letters.dead_letters(shop.kafka)[::-1]
    moot = dead_letters.superseded(shop.kafka, letters)
    letters = [letter for letter in letters if letter.origin not in moot]
    page = [
        Letter(**vars(letter), received=time_of(letter.origin)) for letter in letters[offset : offset + k]
    ]
    return Letters(total=len(letters), letters=page)


@router.post("/dead-letters/replay")
def replay(
    shop: ShopNow,
    origins: Annotated[list[str] | None, Body(embed=True, description="By default, all.")] = None,
) -> Replayed:
    """Send dead letters through again. None can undo a newer event."""
    letters, chosen = dead_letters.dead_letters(shop.kafka), set(origins or ())
    if origins is not None:
        letters = [letter for letter in letters if letter.origin in chosen]
    result = dead_letters.replay(shop.kafka, letters, Uploads(shop.settings).refresh)
    return Replayed(sent=len(result.sent), cleared=len(result.cleared), kept=len(result.kept))
