"""Random changes to a photo that leave it the same article.

These take their own generator, where torchvision's transforms would share torch's between threads,
so that a seed gives the same photo on any number of cores.
"""

from io import BytesIO

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from pipeline.photos.decode import RENDITION_SIDE, decode_photo

# A colourway is its own article, so no hue shift and no greyscale: only what lighting does.
BRIGHTNESS = CONTRAST = SATURATION = 0.10
WHITE_BALANCE = 0.025
# Less than a rendition, to save time, and more than any encoder here looks at.
WORKING_SIDE = RENDITION_SIDE * 3 // 4


def alter(photo: bytes, chance: np.random.Generator) -> bytes:
    """Another framing, lighting, sharpness, grain and compression of an encoded photo."""
    image = _reframe(decode_photo(photo, (WORKING_SIDE, WORKING_SIDE)), chance)
    image = _relight(image, chance)
    if chance.random() < 0.25:
        image = image.filter(ImageFilter.GaussianBlur(chance.uniform(0.4, 1.4)))
    if chance.random() < 0.2:
        grain = chance.integers(-8, 9, (image.height, image.width, 1), np.int16)
        image = Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))
    encoded = BytesIO()
    image.save(encoded, "JPEG", quality=int(chance.integers(40, 96)))
    return encoded.getvalue()


def _reframe(image: Image.Image, chance: np.random.Generator) -> Image.Image:
    close_up = chance.random() < 0.3
    share = chance.uniform(0.55, 0.8) if close_up else chance.uniform(0.85, 1)
    width, height = np.minimum(share * chance.uniform(0.92, 1.08, 2), 1) * image.size
    # Mostly near the middle, since a corner of a photo may hold none of the garment.
    left, top = chance.beta(2, 2, 2) * (image.width - width, image.height - height)
    scale = min(WORKING_SIDE / max(width, height), 1)
    size = max(round(width * scale * chance.uniform(0.9, 1.1)), 1), max(round(height * scale), 1)
    box = left, top, min(left + width, image.width), min(top + height, image.height)
    image = image.resize(size, Image.Resampling.BILINEAR, box)
    if chance.random() < 0.3:
        corner = image.getpixel((0, 0))
        image = image.rotate(chance.uniform(-10, 10), Image.Resampling.BILINEAR, fillcolor=corner)
    return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if chance.random() < 0.5 else image


def _relight(image: Image.Image, chance: np.random.Generator) -> Image.Image:
    def factor(most: float) -> float:
        return chance.uniform(1 - most, 1 + most)

    levels = ((np.arange(256) - 128) * factor(CONTRAST) + 128) * factor(BRIGHTNESS)
    curves = np.concatenate([levels * factor(WHITE_BALANCE) for _ in "RGB"])
    image = image.point(curves.round().clip(0, 255).astype(int).tolist())
    return ImageEnhance.Color(image).enhance(factor(SATURATION))
