"""Sponsored campaigns and what they are charged, on the `campaigns` topic. Money is in the shop's currency."""

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, Field

from schemas.events import Identifier

CAMPAIGN_ARTICLES = 1000
Money = Annotated[Decimal, Field(ge=0, max_digits=18, decimal_places=6)]


class Campaign(BaseModel):
    articles: list[Identifier] = Field(min_length=1, max_length=CAMPAIGN_ARTICLES)
    budget: Money = Field(description="In all, with what has been spent.")
    bid: Money = Field(gt=0, description="What one slot costs.")


class Charge(BaseModel):
    """It counts only if the campaign's budget still covers it at its place in the log."""

    article_id: Identifier
    cost: Money


class CampaignEvent(BaseModel):
    """New terms, or a charge. With neither, the campaign has ended."""

    campaign_id: Identifier
    terms: Campaign | None = None
    charge: Charge | None = None
