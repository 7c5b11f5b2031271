"""Random views of training photos: near and far, mirrored, recoloured, and with others beside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageOps

from pipeline.detector.boxes import areas
from pipeline.detector.coco import Example
from pipeline.detector.grid import CELL
from pipeline.model.folder import Floats
from pipeline.photos.pixels import Pixels, Size

# Chance, and the least and most zoom: as taken, far as in a wide film frame, and close as in a studio.
ZOOMS = ((0.6, 0.88, 1.15), (0.22, 0.55, 0.88), (0.18, 1.15, 2.2))
VISIBLE_SHARE = 0.25  # with less of it in view, a garment does not count


class View(NamedTuple):
    pixels: Pixels
    labels: NDArray[np.intp]
    corners: Floats  # in cells


def random_view(example: Example, others: Sequence[Example], grid: Size, chance: np.random.Generator) -> View:
    canvas = Image.new("RGB", (grid[0] * CELL, grid[1] * CELL), (int(chance.integers(256)),) * 3)
    _, least, most = ZOOMS[chance.choice(len(ZOOMS), p=[each[0] for each in ZOOMS])]
    zoom = chance.uniform(least, most)
    labels, corners = [], []

    def paste(each: Example, after: int | None = None) -> int:
        photo, boxes = _altered(each, canvas.size, zoom, chance)
        left = round(chance.random() * (canvas.width - photo.width)) if after is None else after
        if after is None and zoom < ZOOMS[0][1]:
            left = min(left, 0)  # leaves room for a neighbour
        top = round(chance.random() * (canvas.height - photo.height))
        canvas.paste(photo, (left, top))
        boxes += (left, top, left, top)
        seen = boxes.clip(0, canvas.size * 2)
        kept = areas(seen) > VISIBLE_SHARE * areas(boxes)
        labels.append(each.labels[kept])
        corners.append(seen[kept] / CELL)
        return left + photo.width

    edge = paste(example)
    for _ in range(3):
        if edge < 0.85 * canvas.width:
            edge = paste(others[int(chance.integers(len(others)))], edge)
    return View(np.asarray(canvas), np.concatenate(labels), np.concatenate(corners).astype(np.float32))


def _altered(
    example: Example, size: Size, zoom: float, chance: np.random.Generator
) -> tuple[Image.Image, Floats]:
    photo, corners = example.scaled()
    scale = zoom * min(size[0] / photo.width, size[1] / photo.height) * chance.uniform(0.93, 1.07, 2)
    photo = photo.resize((max(round(photo.width * scale[0]), 1), max(round(photo.height * scale[1]), 1)))
    corners = corners * np.tile(scale, 2)
    if chance.random() < 0.5:
        photo = ImageOps.mirror(photo)
        corners[:, [0, 2]] = photo.width - corners[:, [2, 0]]
    if chance.random() < 0.3:  # a coat is a coat in any colour
        photo = Image.merge("RGB", [photo.getchannel(int(each)) for each in chance.permutation(3)])
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        photo = enhancer(photo).enhance(chance.uniform(0.75, 1.3))
    return photo, corners
