"""What the recommendation routes share: the recommender's parts for one request, and their answers' shapes."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import BaseModel, Field

from consumers.recommend.activity import Activity
from consumers.recommend.assortment import Assortment, Choice
from consumers.recommend.events import Array
from consumers.recommend.model import NAME, Model
from consumers.recommend.personal import Recommender
from fashiondna.web.shop import Shop, ShopNow
from schemas import limits
from schemas.events import Identifier

Ids = Annotated[list[Identifier], Field(min_length=1, max_length=limits.HITS)]
Fresh = Annotated[
    bool, Query(description="First take in all that the lake has. It is otherwise a second behind.")
]


class Visit(BaseModel):
    """With neither field, a visitor about whom nothing is known."""

    customer_id: Identifier | None = None
    clicks: list[Identifier] = Field(
        [], max_length=limits.HITS, description="Articles just looked at, the latest last."
    )


class Offer(BaseModel):
    """An article that has no photos has only its id."""

    article_id: str
    score: float
    title: str | None = None
    style_id: str | None = None
    price: float | None = None
    url: str | None = None
    attributes: dict[str, list[str]] = {}
    photo: str | None = None


class Offers(BaseModel):
    hits: list[Offer]


def _assortment(request: Request, shop: ShopNow, fresh: Fresh = False) -> Assortment:
    activity = request.app.state.resources.kept(None, Activity, lambda: Activity(shop.kafka))
    activity.catch_up(fresh)
    feedback, model = activity.feedback, shop.fitted(NAME, Model.from_bytes)
    return Assortment(feedback.demand, feedback.stock, activity.revisions, lambda: shop.space, model)


Stocked = Annotated[Assortment, Depends(_assortment)]


def recommender(shop: Shop, assortment: Assortment) -> Recommender:
    def search(customers: Array, limit: int) -> list[list[str]]:
        from consumers.recommend.candidates import Candidates  # pymilvus is large, and unused until a fit

        assert assortment.model
        fit_id = assortment.model.notes["id"]
        candidates = shop.kept(Candidates, lambda: Candidates(shop.settings, shop.version, fit_id), fit_id)
        return candidates.nearest(customers, limit)

    return Recommender(assortment, search)


def offers(shop: Shop, choices: Sequence[Choice]) -> list[Offer]:
    cards = shop.space.cards([key for key, _ in choices])
    return [
        Offer(**(vars(cards[key]) if key in cards else {"article_id": key}), score=score)
        for key, score in choices
    ]
