"""Seasons, and when to order for them."""

from dataclasses import replace
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel

from consumers.search.space import Card
from consumers.season import planning
from consumers.season.planning import ArticleStart, CategoryStart, Outlook
from fashiondna.web.parameters import Count, csv_download
from fashiondna.web.scores import require_fit, stored_score
from fashiondna.web.shop import ShopNow
from schemas import tables
from schemas.season import SeasonScore

router = APIRouter(prefix="/season", tags=["season"])


class Starting(BaseModel):
    article: Card | None  # None where it has feedback but was never onboarded
    start: ArticleStart


def _outlook(
    shop: ShopNow,
    lead_weeks: Annotated[int, Query(ge=0, le=104, description="Weeks from order to delivery.")] = 8,
    weeks: Annotated[int, Query(ge=1, le=52, description="How far to look ahead.")] = 52,
    today: Annotated[
        date | None, Query(alias="from", description="The day to look from, if not today.")
    ] = None,
) -> Outlook:
    require_fit(shop, "season")
    return Outlook(today or date.today(), lead_weeks, weeks)


Coming = Annotated[Outlook, Depends(_outlook)]


@router.get("/articles/{article_id:path}")
def season_score(shop: ShopNow, article_id: str) -> SeasonScore:
    """An article's 52-week curve with its start, peak and end, and its curve by week since launch."""
    return SeasonScore(**stored_score(shop, "season", tables.SEASON_SCORES, article_id))


@router.get("/starts")
def season_starts(shop: ShopNow, outlook: Coming) -> list[CategoryStart]:
    """How many articles of each category come into season in each coming week, and when to order them by."""
    return planning.read_totals(shop.settings, shop.version, outlook)


@router.get("/starts/articles")
def starting_articles(
    shop: ShopNow,
    outlook: Coming,
    category: Annotated[str | None, Query(description="Left out, the articles that have none.")] = None,
    k: Count = 24,
) -> list[Starting]:
    """A category's articles, soonest first."""
    starts = planning.read_category(shop.settings, shop.version, outlook, category)[:k]
    cards = shop.space.cards([each.article_id for each in starts])
    found = ((cards.get(each.article_id), each) for each in starts)
    return [
        Starting(article=card, start=replace(start, title=card.title) if card else start)
        for card, start in found
    ]


@router.get("/starts.csv", response_class=Response)
def season_starts_csv(
    shop: ShopNow,
    outlook: Coming,
    totals: Annotated[bool, Query(description="A row for each category and week.")] = False,
) -> Response:
    """The same as `fashiondna season export`."""
    return csv_download("season-starts", *planning.sheet(shop.settings, shop.version, outlook, totals))
