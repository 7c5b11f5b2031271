"""Directions in fashion space: learning them, and sorting and searching along them."""

from difflib import get_close_matches
from typing import Annotated

import orjson
from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, Field

from consumers.axes.axis import Definition
from consumers.axes.direction import FEWEST_EXAMPLES, is_further
from consumers.axes.store import Axes
from consumers.search.space import Card, Hit
from fashiondna.web.parameters import Count, Where
from fashiondna.web.shop import Shop, ShopNow
from infra.errors import FashionDNAError, UnavailableError
from schemas import limits
from schemas.events import Identifier

router = APIRouter(prefix="/axes", tags=["axes"])

# Hits are sought among this many times k neighbours, since those that are no further along drop out.
SPARE_HITS = 5

Words = Annotated[str, Query(max_length=limits.ID_LENGTH, description="An id, an EAN or a title's words.")]


class Listed(Definition):
    examples: tuple[int, int] | None = Field(None, description="How many are at the start, and at the end.")
    auc: float | None = Field(
        None, description="Cross-validated: 1 orders the ends perfectly, 0.5 is chance."
    )
    problem: str | None = Field(None, description="Why the live version cannot learn it.")


class Placed(Card):
    position: float = Field(description="-1 is the average article at the axis's start, 1 at its end.")


class Sorted(BaseModel):
    total: int
    articles: list[Placed]


class PlacedHit(Hit, Placed):
    """The score is the cosine with the moved article."""


class Moved(BaseModel):
    model_version: str
    position: float = Field(description="The article's own.")
    hits: list[PlacedHit]


def axes_of(shop: Shop) -> Axes:
    # The mirror only when it is needed, since it may still be filling.
    return Axes(shop.objects, shop.version, lambda conditions: shop.mirror.select(conditions))


@router.get("")
def list_axes(shop: ShopNow) -> list[Listed]:
    """Every axis, with how well it orders its examples."""
    axes = axes_of(shop)
    return [_listed(axes, definition) for definition in axes.definitions()]


@router.post("")
def learn(shop: ShopNow, definition: Definition) -> Listed:
    """Learn an axis, or replace the one of that name. A condition is a pair of an attribute and a value."""
    for condition in (*definition.start, *definition.end, *definition.where):
        _check_spelling(shop, *condition)
    return Listed(**vars(axes_of(shop).learn(definition)))


@router.delete("", status_code=204)
def remove(shop: ShopNow, axis: str) -> None:
    """Forget an axis."""
    axes_of(shop).remove(axis)


@router.post("/sort", response_model=Sorted)
def sort(
    shop: ShopNow,
    axis: str,
    conditions: Where,
    q: Words = "",
    article_ids: Annotated[list[Identifier] | None, Body(embed=True, description="By default, all.")] = None,
    reverse: bool = False,
    k: Annotated[int | None, Query(ge=1, description="By default, all.")] = None,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """A selection in order along an axis, from its start to its end."""
    direction = axes_of(shop).get(axis).direction
    if article_ids is not None and not conditions and not q:
        positions = {each: float(direction.positions(shop.mirror.vector(each))) for each in article_ids}
    else:
        selected, places = shop.mirror.select(conditions, q, direction.positions)
        positions = dict(zip(selected, places.tolist(), strict=True))
        if article_ids is not None:
            positions = {each: positions[each] for each in article_ids if each in positions}
    page = sorted(positions, key=positions.__getitem__, reverse=reverse)[offset:][:k]
    placed = [  # as text at once, since this may be the whole catalogue
        orjson.Fragment(Placed(**vars(card), position=positions[card.article_id]).model_dump_json())
        for card in shop.mirror.each_card(page)
    ]
    return Response(
        orjson.dumps({"total": len(positions), "articles": placed}), media_type="application/json"
    )


@router.get("/more/{article_id:path}")
def more(
    shop: ShopNow,
    article_id: str,
    axis: str,
    conditions: Where,
    amount: Annotated[
        float, Query(ge=-4, le=4, description="1 is from the start to the end; below 0, back.")
    ] = 1,
    k: Count = 12,
) -> Moved:
    """Like this article, but further along an axis."""
    direction, vector = axes_of(shop).get(axis).direction, shop.space.vector(article_id)
    own = float(direction.positions(vector))
    (near,) = shop.space.nearest(direction.moved(vector, amount)[None], SPARE_HITS * max(k, 20), conditions)
    vectors = shop.space.vectors([hit.article_id for hit in near if hit.article_id != article_id])
    hits = [
        PlacedHit(**vars(hit), position=position)
        for hit in near
        if hit.article_id in vectors
        and is_further(own, position := float(direction.positions(vectors[hit.article_id])), amount)
    ]
    return Moved(model_version=shop.version, position=own, hits=hits[:k])


def _listed(axes: Axes, definition: Definition) -> Listed:
    try:
        return Listed(**vars(axes.get(definition.name)))
    except UnavailableError:
        raise
    except FashionDNAError as error:
        return Listed(**vars(definition), problem=str(error))


def _check_spelling(shop: Shop, name: str, value: str) -> None:
    if shop.mirror.find("", [(name, value)], 0)[0]:
        return
    spellings = {
        f"{other}={each}".casefold(): f"{other}={each}"
        for other, counts in shop.mirror.values().items()
        for each, count in counts.items()
        if count >= FEWEST_EXAMPLES
    }
    close = [
        spellings[each] for each in get_close_matches(f"{name}={value}".casefold(), spellings, cutoff=0.75)
    ]
    raise FashionDNAError(f"no article has {name}={value}" + f"; there is {', '.join(close)}" * bool(close))
