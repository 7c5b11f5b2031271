"""A map of articles on two axes: a grid whose cells each show one article and stand for the others there."""

from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from consumers.axes.direction import Vectors
from pipeline.photos.decode import decode_photo

# The grid spans all but this share at either end, or a few odd articles would squeeze the rest into a corner.
OUTLYING = 0.01
THUMBNAIL = (96, 128)
MARGIN = 36

Place = tuple[int, int]  # the column from the left, and the row from the top


@dataclass(frozen=True)
class Grid:
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    cells: dict[Place, NDArray[np.intp]]  # the articles' numbers, nearest to the cell's middle first


def lay_out(x: Vectors, y: Vectors, columns: int, rows: int) -> Grid:
    """`y` grows upwards."""
    x_range, y_range = _span(x), _span(y)
    across = (x - x_range[0]) / (x_range[1] - x_range[0]) * columns
    down = (y_range[1] - y) / (y_range[1] - y_range[0]) * rows
    column, row = across.astype(int).clip(0, columns - 1), down.astype(int).clip(0, rows - 1)
    cell = row * columns + column
    order = np.lexsort((np.hypot(across - column - 0.5, down - row - 0.5), cell))
    numbers, starts = np.unique(cell[order], return_index=True)
    places = [(number % columns, number // columns) for number in numbers.tolist()]
    return Grid(x_range, y_range, dict(zip(places, np.split(order, starts)[1:], strict=True)))


def draw_map(photos: Mapping[Place, bytes], columns: int, rows: int, across: str, upwards: str) -> bytes:
    """A PNG file, with a caption under the grid and one to its left."""
    width, height = columns * THUMBNAIL[0], rows * THUMBNAIL[1]
    sheet = Image.new("RGB", (MARGIN + width, height + MARGIN), "white")
    for (column, row), photo in photos.items():
        thumbnail = ImageOps.pad(decode_photo(photo, THUMBNAIL), THUMBNAIL, color="white")
        sheet.paste(thumbnail, (MARGIN + column * THUMBNAIL[0], row * THUMBNAIL[1]))
    sheet.paste(_caption(across, width), (MARGIN, height))
    sheet.paste(_caption(upwards, height).rotate(90, expand=True), (0, 0))
    file = BytesIO()
    sheet.save(file, "PNG", compress_level=3)
    return file.getvalue()


def _span(positions: Vectors) -> tuple[float, float]:
    low, high = np.quantile(positions, [OUTLYING, 1 - OUTLYING]).tolist() if len(positions) else (0, 0)
    return (low, high) if high - low > 1e-3 else (low - 1, high + 1)


def _caption(text: str, length: int) -> Image.Image:
    strip, middle = Image.new("RGB", (length, MARGIN), "white"), (length / 2, MARGIN / 2)
    ImageDraw.Draw(strip).text(middle, " ".join(text.split()), "black", ImageFont.load_default(18), "mm")
    return strip
