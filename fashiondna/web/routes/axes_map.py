"""A map of a selection on two axes."""

from contextlib import suppress
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from consumers.axes.axis import describe
from consumers.axes.layout import Place, draw_map, lay_out
from consumers.search.space import Card
from fashiondna.web.parameters import Count, Where
from fashiondna.web.routes.axes import Words, axes_of
from fashiondna.web.shop import ShopNow
from infra.stores.objects import MissingObjectError

router = APIRouter(prefix="/axes", tags=["axes"])

Side = Annotated[int, Query(ge=1, le=30)]


class Cell(BaseModel):
    column: int
    row: int = Field(description="From the top.")
    count: int
    article: Card = Field(description="The one nearest to the cell's middle.")
    x: float
    y: float


class Map(BaseModel):
    total: int
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    cells: list[Cell]


class Plot:
    def __init__(
        self,
        shop: ShopNow,
        x: str,
        y: str,
        conditions: Where,
        q: Words = "",
        columns: Side = 14,
        rows: Side = 8,
    ) -> None:
        self.shop, self.columns, self.rows = shop, columns, rows
        self.axes = [axes_of(shop).get(name) for name in (x, y)]
        self.ids, places = shop.mirror.select(
            conditions,
            q,
            lambda vectors: np.stack([axis.direction.positions(vectors) for axis in self.axes], 1),
        )
        self.x, self.y = places.T
        self.grid = lay_out(self.x, self.y, columns, rows)

    def shown(self) -> dict[Place, Card]:
        firsts = {self.ids[members[0]]: place for place, members in self.grid.cells.items()}
        return {firsts[each]: card for each, card in self.shop.mirror.cards(list(firsts)).items()}


Plotted = Annotated[Plot, Depends()]


@router.get("/map")
def read_map(plot: Plotted) -> Map:
    """A grid with `x` across and `y` upwards. Empty cells are left out."""
    cells = []
    for (column, row), card in plot.shown().items():
        members = plot.grid.cells[column, row]
        x, y = plot.x[members[0]], plot.y[members[0]]
        cells.append(Cell(column=column, row=row, count=len(members), article=card, x=x, y=y))
    return Map(total=len(plot.ids), x_range=plot.grid.x_range, y_range=plot.grid.y_range, cells=cells)


@router.get("/map/cell")
def read_cell(plot: Plotted, column: int, row: int, k: Count = 48) -> list[Card]:
    """The articles in one cell of that map."""
    members = plot.grid.cells[column, row][:k].tolist() if (column, row) in plot.grid.cells else []
    return list(plot.shop.mirror.cards([plot.ids[number] for number in members]).values())


@router.get("/map.png", response_class=Response)
def draw(plot: Plotted) -> Response:
    """That map as a picture."""
    photos = {}
    for place, card in plot.shown().items():
        with suppress(MissingObjectError):
            photos[place] = plot.shop.objects.get(card.photo)
    captions = (f"{axis.name}: from {describe(axis.start)} to {describe(axis.end)}" for axis in plot.axes)
    return Response(draw_map(photos, plot.columns, plot.rows, *captions), media_type="image/png")
