"""Recommendations for customers and visitors, and from one article to others."""

from datetime import UTC, datetime
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Depends, Query, Response
from pydantic import BaseModel, Field

from consumers.recommend import alternatives, looks
from consumers.recommend.assortment import Choice, not_fitted
from consumers.recommend.events import ACTION_NAMES
from consumers.recommend.histories import LENGTH
from consumers.recommend.personal import Basis
from fashiondna.web.parameters import Count
from fashiondna.web.recommending import Ids, Offer, Offers, Stocked, Visit, offers, recommender
from fashiondna.web.shop import ShopNow
from schemas import limits
from schemas.events import Identifier

router = APIRouter(prefix="/recommend", tags=["recommendations"])

LOOK_ARTICLES = 20


class Recommended(Offers):
    customer_id: str | None
    basis: Basis = Field(description="`popular` where there is no history, or nothing is fitted.")


class ListToRank(Visit):
    article_ids: Ids


class Ranked(Recommended):
    left_out: list[str] = Field(description="Withdrawn or out of stock.")


class LookPart(Offers):
    category: str | None


class Happened(BaseModel):
    action: str
    occurred_at: datetime
    article: Offer


async def _visit(
    customer_id: Annotated[Identifier | None, Query()] = None,
    clicks: Annotated[
        list[Identifier] | None, Query(max_length=limits.HITS, description="The latest last.")
    ] = None,
) -> Visit:
    return Visit(customer_id=customer_id, clicks=clicks or [])


@router.get("/for")
def recommend_for(
    shop: ShopNow, stocked: Stocked, visit: Annotated[Visit, Depends(_visit)], k: Count = 12
) -> Recommended:
    """The best articles for a customer, or for an anonymous visitor's clicks."""
    advisor = recommender(shop, stocked)
    (choices,) = advisor.recommend([visit.customer_id], k, visit.clicks)
    basis = advisor.basis(visit.customer_id, visit.clicks)
    return Recommended(customer_id=visit.customer_id, basis=basis, hits=offers(shop, choices))


@router.post("/for", response_model=list[Recommended])
def recommend_for_many(
    shop: ShopNow, stocked: Stocked, customer_ids: Annotated[Ids, Body(embed=True)], k: Count = 12
) -> Response:
    """For many customers at once. Hits have only `article_id` and `score`."""
    advisor = recommender(shop, stocked)
    lists = [
        {"customer_id": each, "basis": advisor.basis(each), "hits": [choice._asdict() for choice in choices]}
        for each, choices in zip(customer_ids, advisor.recommend(customer_ids, k), strict=True)
    ]
    return Response(orjson.dumps(lists), media_type="application/json")


@router.post("/rank")
def rank(shop: ShopNow, stocked: Stocked, asked: ListToRank) -> Ranked:
    """Puts a list, such as the results of the shop's own search, in this customer's order."""
    advisor = recommender(shop, stocked)
    return Ranked(
        customer_id=asked.customer_id,
        basis=advisor.basis(asked.customer_id, asked.clicks),
        hits=offers(shop, advisor.rank(asked.article_ids, asked.customer_id, asked.clicks)),
        left_out=[key for key in dict.fromkeys(asked.article_ids) if not stocked.is_available(key)],
    )


@router.get("/alternatives/{article_id:path}")
def find_alternatives(shop: ShopNow, stocked: Stocked, article_id: str, k: Count = 12) -> Offers:
    """In stock, of the same category, and of different styles."""
    return Offers(hits=offers(shop, alternatives.alternatives(stocked, article_id, k)))


@router.get("/outfit")
def complete_look(
    shop: ShopNow,
    stocked: Stocked,
    article_id: Annotated[
        list[Identifier], Query(max_length=LOOK_ARTICLES, description="What the look has so far.")
    ],
    categories: Annotated[int, Query(ge=1, le=LOOK_ARTICLES)] = 3,
    k: Annotated[int, Query(ge=1, le=100, description="How many for each category.")] = 4,
) -> list[LookPart]:
    """Articles of other categories that complete a look."""
    stocked.check_known(article_id)
    if not (stylist := shop.fitted(looks.NAME, looks.Stylist.from_bytes)):
        raise not_fitted()
    parts = stylist.complete(stocked, article_id, categories, k)
    return [LookPart(category=part.kind, hits=offers(shop, part.choices)) for part in parts]


@router.get("/history")
def history(shop: ShopNow, stocked: Stocked, customer_id: Identifier) -> list[Happened]:
    """The events that a customer's recommendations rest on, newest first."""
    events = stocked.demand.events
    rows = events.of(events.customers.get(customer_id, -1))[::-1][:LENGTH]
    articles = offers(shop, [Choice(events.article_ids[number], 0) for number in rows["article"]])
    return [
        Happened(
            action=ACTION_NAMES[row["action"]],
            occurred_at=datetime.fromtimestamp(round(row["day"] * 86_400), UTC),
            article=article,
        )
        for row, article in zip(rows, articles, strict=True)
    ]


@router.get("/fit")
def describe_fit(shop: ShopNow, stocked: Stocked) -> dict[str, Any]:
    """What the last `fashiondna recommend fit` reported, and a few of the latest customers to try it on."""
    stylist = shop.fitted(looks.NAME, looks.Stylist.from_bytes)
    return {
        "recommender": stocked.model and stocked.model.report,
        "outfits": stylist and stylist.report,
        "latest_customers": stocked.demand.events.latest_customers(6),
    }
