"""Drawn garments whose embeddings are stored with a model, for checking engines against."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from pipeline.photos.decode import RENDITION_QUALITY

# The right half of each outline, from the top down, as (distance from the middle, y).
_TOP = ((35, 70), (95, 85), (165, 190), (120, 220), (90, 170), (95, 440))
_DRESS = ((25, 40), (55, 45), (65, 130), (48, 210), (140, 470))
_TROUSERS = ((75, 40), (95, 170), (90, 480), (25, 480), (0, 180))
OUTLINES = (_TOP, _DRESS, _TROUSERS)


def golden_articles() -> list[list[bytes]]:
    """Articles of one and of several photos, unlike each other, so that a constant output cannot pass."""
    return [
        [draw_garment(_TOP, (190, 40, 50), stripe=24)],
        [draw_garment(_DRESS, (40, 130, 90), stripe=0)],
        [draw_garment(_TROUSERS, (40, 60, 140), stripe=0), draw_garment(_TROUSERS, (50, 70, 150), stripe=40)],
    ]


def draw_garment(half: tuple[tuple[int, int], ...], colour: tuple[int, int, int], stripe: int) -> bytes:
    width, height = size = 384, 512
    outline = [(width // 2 + x, y) for x, y in half] + [(width // 2 - x, y) for x, y in reversed(half)]
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).polygon(outline, fill=255)

    cloth = np.full((height, width, 3), colour, np.float32)
    if stripe:
        cloth[np.arange(height) // stripe % 2 == 1] = 225
    noise = np.random.default_rng(sum(colour)).integers(195, 256, (12, 24), np.uint8)
    folds = np.asarray(Image.fromarray(noise).resize(size, Image.Resampling.BICUBIC)) / 255
    shaded = Image.fromarray((cloth * folds[..., None]).astype(np.uint8))

    photo = Image.new("RGB", size, "white")
    photo.paste(shaded, mask=mask.filter(ImageFilter.GaussianBlur(1)))
    encoded = io.BytesIO()
    photo.save(encoded, "JPEG", quality=RENDITION_QUALITY, subsampling="4:4:4")
    return encoded.getvalue()
