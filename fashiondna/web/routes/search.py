"""What looks like an article, or like a photo."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, File, Form, UploadFile
from pydantic import BaseModel

from consumers.search.space import Hit
from fashiondna.web.parameters import Count, Offset, Where
from fashiondna.web.shop import ShopNow
from infra.errors import FashionDNAError
from pipeline.detector.photo import Box, Photo, parse_box
from schemas import limits

router = APIRouter(tags=["search"])


class Hits(BaseModel):
    model_version: str
    hits: list[Hit]


def crop(box: Box, data: bytes) -> bytes:
    return Photo.decode(data).crop(box)


@router.get("/similar/{article_id:path}")
def similar(shop: ShopNow, article_id: str, conditions: Where, k: Count = 12, offset: Offset = 0) -> Hits:
    """The articles that look most like one article."""
    return Hits(
        model_version=shop.version, hits=shop.space.similar(article_id, offset + k, conditions)[offset:]
    )


@router.post("/search")
def search(
    shop: ShopNow,
    photos: Annotated[list[UploadFile], File(max_length=limits.PHOTOS_PER_ARTICLE)],
    conditions: Where,
    box: Annotated[str | None, Form(description="X,Y,WIDTH,HEIGHT in the upright photo's pixels.")] = None,
    k: Count = 12,
    offset: Offset = 0,
) -> Hits:
    """The articles that look most like one garment, from one or several photos of it."""
    if box and len(photos) > 1:
        raise FashionDNAError("a box goes with a single photo")
    renditions = (
        [shop.decode(photos[0], partial(crop, parse_box(box)))] if box else map(shop.rendition, photos)
    )
    (hits,) = shop.space.nearest(shop.embed([list(renditions)]), offset + k, conditions)
    return Hits(model_version=shop.version, hits=hits[offset:])
