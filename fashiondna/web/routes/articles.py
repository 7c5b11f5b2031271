"""Finding, reading and onboarding articles."""

import time
from typing import Annotated

import orjson
from fastapi import APIRouter, File, Form, Path, Query, Response, UploadFile
from pydantic import BaseModel

from consumers.search.space import Card
from fashiondna.web.parameters import Count, Where
from fashiondna.web.shop import Shop, ShopNow
from infra.attributes import BRAND, CATEGORY, COLOUR, folded
from infra.errors import FashionDNAError, NotFoundError
from infra.kafka.records import Output
from infra.stores.objects import MissingObjectError
from producers.uploads import upload_photo
from schemas import limits, topics
from schemas.events import InvalidEventError, OnboardingEvent, validate_event
from schemas.records import Embedding

router = APIRouter(tags=["articles"])

VALUES_SECONDS = 10
# Below this, counting the values again costs next to nothing.
MANY_ARTICLES = 5000


class Page(BaseModel):
    total: int
    articles: list[Card]


class Published(BaseModel):
    article_id: str


@router.get("/articles")
def find_articles(
    shop: ShopNow,
    conditions: Where,
    q: Annotated[
        str, Query(max_length=limits.ID_LENGTH, description="An id, an EAN or a title's words.")
    ] = "",
    k: Count = 48,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> Page:
    """Browse the catalogue, in order of id."""
    total, articles = shop.mirror.find(q, conditions, k, offset)
    return Page(total=total, articles=articles)


@router.get("/articles/{article_id:path}")
def read_article(shop: ShopNow, article_id: str) -> Embedding:
    """An article with its embedding and tags."""
    return shop.mirror.article(article_id)


@router.get("/attributes")
def attribute_values(shop: ShopNow, k: Count = 100) -> dict[str, dict[str, int]]:
    """Each attribute's `k` commonest values, with how many articles have each."""
    is_large = shop.mirror.find("", (), 0)[0] > MANY_ARTICLES
    stamp = time.monotonic() // VALUES_SECONDS if is_large else time.monotonic()
    counts = shop.kept("values", shop.mirror.values, stamp)
    foremost = set(map(folded, (*CATEGORY, *COLOUR, *BRAND)))
    return {
        name: dict(sorted(counts[name].items(), key=lambda item: -item[1])[:k])
        for name in sorted(
            counts, key=lambda name: (folded(name) not in foremost, -sum(counts[name].values()))
        )
    }


@router.get("/photos/{name:path}", response_class=Response)
def read_photo(shop: ShopNow, name: Annotated[str, Path(pattern=r"^[0-9a-f/]+\.jpg$")]) -> Response:
    """A stored rendition."""
    try:
        data = shop.objects.get(f"photos/{name}")
    except MissingObjectError:
        raise NotFoundError("there is no such photo") from None
    return Response(
        data, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400, immutable"}
    )


@router.post("/articles", status_code=202)
def onboard(
    shop: ShopNow,
    article_id: Annotated[str, Form()],
    photos: Annotated[list[UploadFile], File(max_length=limits.PHOTOS_PER_ARTICLE)],
    details: Annotated[
        str, Form(description="The onboarding event's other fields, as a JSON object.")
    ] = "{}",
) -> Published:
    """Onboard or replace an article. It is searchable about a second later."""
    try:
        given = {**orjson.loads(details)}
    except (ValueError, TypeError) as error:
        raise FashionDNAError(f"details: not a JSON object: {error}") from None
    event = _event(given | {"article_id": article_id, "images": ["to come"], "withdrawn": False})
    for photo in photos:  # none is stored unless all are good
        shop.rendition(photo)
        photo.file.seek(0)
    images = [upload_photo(shop.objects, photo.file.read()) for photo in photos]
    return _publish(shop, event.model_copy(update={"images": images}))


@router.delete("/articles/{article_id:path}", status_code=202)
def withdraw(shop: ShopNow, article_id: str) -> Published:
    """Remove an article from every store."""
    return _publish(shop, _event({"article_id": article_id, "withdrawn": True}))


def _event(fields: dict[str, object]) -> OnboardingEvent:
    try:
        return validate_event(fields)
    except InvalidEventError as error:
        raise FashionDNAError(str(error)) from None


def _publish(shop: Shop, event: OnboardingEvent) -> Published:
    if len(payload := event.to_json()) > limits.EVENT_BYTES:
        raise FashionDNAError(f"the event has {len(payload)} bytes, over the limit of {limits.EVENT_BYTES}")
    shop.kafka.publish([Output(topics.ONBOARDING, event.article_id, payload)])
    return Published(article_id=event.article_id)
