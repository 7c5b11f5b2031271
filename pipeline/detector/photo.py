"""A photo to look for garments in, and boxes in it."""

import math
from dataclasses import dataclass
from typing import Self

from PIL import Image

from pipeline.photos.decode import (
    RENDITION_SIDE,
    PhotoError,
    decode_photo,
    encode_rendition,
    make_rendition,
    upright_size,
)
from pipeline.photos.pixels import Size

Box = tuple[float, float, float, float]  # x, y, width, height, in pixels of the upright original

# A garment a quarter of the photo high still has more pixels than the embedding model looks at.
WORKING_SIDE = 1280


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    size: Size  # of the upright original; `image` may be smaller

    @classmethod
    def decode(cls, data: bytes) -> Self:
        """Raises PhotoError."""
        image = decode_photo(data, (WORKING_SIDE, WORKING_SIDE))
        excess = max(image.size) // WORKING_SIDE  # only a JPEG comes reduced already
        return cls(image.reduce(excess) if excess > 1 else image, upright_size(data))

    def crop(self, box: Box, side: int = RENDITION_SIDE) -> bytes:
        """The part inside the box, as a rendition. Raises PhotoError where that is next to nothing."""
        x, y, width, height = box
        left, top = max(x, 0), max(y, 0)
        right, bottom = min(x + width, self.size[0]), min(y + height, self.size[1])
        if not (right - left >= 1 and bottom - top >= 1):
            raise PhotoError(
                f"the box {box_text(box)} is empty or outside the photo, "
                f"which has {self.size[0]} × {self.size[1]} pixels"
            )
        across, down = self.image.width / self.size[0], self.image.height / self.size[1]
        right, bottom = min(right * across, self.image.width), min(bottom * down, self.image.height)
        part = self.image.crop((int(left * across), int(top * down), math.ceil(right), math.ceil(bottom)))
        part.thumbnail((side, side))
        return encode_rendition(part)


def with_rendition(data: bytes) -> tuple[Photo, bytes]:
    """The rendition is the very one that the stream makes, so that an article's own photo finds it."""
    return Photo.decode(data), make_rendition(data)


def box_text(box: Box) -> str:
    return ",".join(f"{each:g}" for each in box)


def parse_box(text: str) -> Box:
    try:
        x, y, width, height = map(float, text.strip("[] ").split(","))
    except ValueError:
        x = y = width = height = math.nan
    if not math.isfinite(x + y + width + height):
        raise PhotoError(f"a box is X,Y,WIDTH,HEIGHT in pixels, not {text[:80]!r}")
    return x, y, width, height
