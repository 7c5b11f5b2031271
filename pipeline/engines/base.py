"""What every engine does, and the CPU decoding that they share."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from pipeline.model.folder import Floats
from pipeline.photos.decode import PhotoError
from pipeline.photos.pixels import Pixels, Size, read_pixels


class Engine(Protocol):
    """Both methods may be called from several threads."""

    batch_size: int
    """The most photos that one call of `encode` takes."""
    lanes: int
    """How many calls of `encode` at once keep the hardware busy."""

    def encode(self, photos: Sequence[bytes]) -> list[Floats | PhotoError]:
        """Each photo's features, or why it cannot be read."""

    def fuse(self, features: Floats) -> Floats:
        """[articles, photos, features] to [articles, 128] embeddings."""


def try_read_pixels(photo: bytes, size: Size) -> Pixels | PhotoError:
    try:
        return read_pixels(photo, size)
    except PhotoError as error:
        # A new error has no traceback, which would keep the photo in memory.
        return PhotoError(str(error))


def encode_readable(
    photos: Sequence[Pixels | PhotoError], network: Callable[[Pixels], Floats]
) -> list[Floats | PhotoError]:
    """Run the network on the photos that were read, and leave the errors in their places."""
    readable = [photo for photo in photos if not isinstance(photo, PhotoError)]
    features = iter(network(np.stack(readable)) if readable else ())
    return [photo if isinstance(photo, PhotoError) else next(features) for photo in photos]
