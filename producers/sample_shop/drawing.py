"""Draws one view of a garment: cloth, folds, seams and a shadow."""

import math
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from producers.sample_shop.garments import Garment, Line, Point

Colour = tuple[int, int, int]

UNIT = 4
SIZE = (100 * UNIT, 125 * UNIT)
# Pillow draws jagged edges, so shapes are drawn larger and reduced.
OVERSAMPLING = 2
PATTERNS = ("Solid", "Striped", "Checked", "Dotted", "Floral")


@dataclass(frozen=True)
class Design:
    """What the colourways of one style share."""

    garment: Garment
    pattern: str
    repeat: int
    """Of the pattern, in pixels."""
    width: float
    length: float


def draw_view(design: Design, colour: Colour, front: bool, chance: Random) -> Image.Image:
    garment = design.garment
    shape = _mask(design, areas=(_rounded(garment.outline),))
    soft = shape.reduce(UNIT).filter(ImageFilter.GaussianBlur(2.2))
    cloth = _cloth(design, colour, chance)
    if front and garment.opening:
        cloth.paste(_mixed(colour, 0, 0.4), mask=_mask(design, areas=(_rounded(garment.opening),)))
    seams = garment.seams + (garment.front_seams if front else garment.back_seams)
    cloth.paste(_mixed(colour, 0, 0.45), mask=_mask(design, lines=tuple(map(_rounded, seams))))
    cloth = ImageChops.multiply(cloth, _light(soft, chance).convert("RGB"))
    if front and garment.buttons:
        buttons = tuple(_half_circle(height) for height in garment.buttons)
        cloth.paste(_contrast(colour), mask=_mask(design, areas=buttons))

    photo = Image.new("RGB", SIZE, (246, 245, 242))
    shadow = soft.point([level // 3 for level in range(256)]).resize(SIZE, Image.Resampling.BILINEAR)
    photo.paste((120, 115, 110), (UNIT, 2 * UNIT), shadow)
    photo.paste(cloth, mask=shape)
    return photo


def _half_circle(height: float) -> Line:
    return tuple(
        (50 - math.sin(step * math.pi / 8), height - math.cos(step * math.pi / 8)) for step in range(9)
    )


def _rounded(line: Line) -> Line:
    """Cuts each corner twice, by a short way only, so that hems stay crisp."""
    for _ in range(2):
        points = [line[0]]
        for (x, y), (next_x, next_y) in pairwise(line):
            cut = min(0.25, 1.5 / math.hypot(next_x - x, next_y - y))
            points += [(x + (next_x - x) * part, y + (next_y - y) * part) for part in (cut, 1 - cut)]
        line = (*points, line[-1])
    return line


def _mask(design: Design, areas: tuple[Line, ...] = (), lines: tuple[Line, ...] = ()) -> Image.Image:
    """The shapes and their mirror images."""
    scale = UNIT * OVERSAMPLING

    def placed(line: Line, side: int) -> list[Point]:
        return [
            ((50 + (x - 50) * design.width * side) * scale, (62 + (y - 62) * design.length) * scale)
            for x, y in line
        ]

    mask = Image.new("L", (100 * scale, 125 * scale))
    pen = ImageDraw.Draw(mask)
    for side in (1, -1):
        for area in areas:
            pen.polygon(placed(area, side), fill=255)
        for line in lines:
            pen.line(placed(line, side), fill=210, width=3)
    return mask.reduce(OVERSAMPLING)


def _cloth(design: Design, colour: Colour, chance: Random) -> Image.Image:
    ink, side = _contrast(colour), 96
    tile = Image.new("RGB", (side, side), colour)
    pen = ImageDraw.Draw(tile, "RGBA")
    if design.pattern == "Striped":
        pen.rectangle((0, 0, side, 28), fill=ink)
    elif design.pattern == "Checked":
        for band in ((0, 0, side, 36), (0, 0, 36, side), (0, 64, side, 68), (64, 0, 68, side)):
            pen.rectangle(band, fill=(*ink, 85))
    for middle in (24, 72):
        if design.pattern == "Dotted":
            pen.circle((middle, middle), 11, fill=ink)
        elif design.pattern == "Floral":
            for angle in (middle + petal * math.tau / 5 for petal in range(5)):
                pen.circle((middle + 11 * math.cos(angle), middle + 11 * math.sin(angle)), 7, fill=ink)
            pen.circle((middle, middle), 5, fill=(226, 170, 60))
    tile = tile.resize((design.repeat, design.repeat), Image.Resampling.LANCZOS)
    cloth = Image.new("RGB", SIZE)
    columns = range(-chance.randrange(design.repeat), SIZE[0], design.repeat)
    for top in range(-chance.randrange(design.repeat), SIZE[1], design.repeat):
        for left in columns:
            cloth.paste(tile, (left, top))
    return cloth


def _light(soft_shape: Image.Image, chance: Random) -> Image.Image:
    """Darker towards the edges and in hanging folds, which differ in every photo."""
    folds = Image.new("L", soft_shape.size, 255)
    pen = ImageDraw.Draw(folds)
    for _ in range(14):
        x, y = chance.uniform(15, 85), chance.uniform(20, 90)
        end = (x + (x - 50) * chance.uniform(0, 0.35), y + chance.uniform(15, 45))
        pen.line(((x, y), end), fill=chance.randint(195, 230), width=chance.randint(1, 2))
    edges = soft_shape.point([140 + level * 115 // 255 for level in range(256)])
    light = ImageChops.multiply(folds.filter(ImageFilter.GaussianBlur(1.3)), edges)
    return light.resize(SIZE, Image.Resampling.BILINEAR)


def _contrast(colour: Colour) -> Colour:
    return _mixed(colour, 0, 0.6) if sum(colour) > 560 else _mixed(colour, 255, 0.85)


def _mixed(colour: Colour, grey: int, share: float) -> Colour:
    red, green, blue = (round(level + (grey - level) * share) for level in colour)
    return red, green, blue
