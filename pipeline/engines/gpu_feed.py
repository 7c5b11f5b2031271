"""From encoded photos to network input on the GPU."""

import re
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
import torchvision
from torch import Tensor

from pipeline.engines.base import try_read_pixels
from pipeline.engines.gpu_pixels import batch_to_pixels
from pipeline.engines.hardware import usable_cores
from pipeline.photos.decode import RENDITION_SIDE, PhotoError
from pipeline.photos.pixels import Size

# Resizing takes about 8 MB for each photo.
RESIZED_AT_ONCE = 64
# JFIF, two quantisation tables, then a baseline frame of three channels: no room for EXIF or a profile.
_RENDITION_HEADER = re.compile(
    rb"\xff\xd8\xff\xe0\x00\x10JFIF\x00.{9}(?:\xff\xdb\x00\x43.{65}){2}\xff\xc0\x00\x11\x08(..)(..)\x03",
    re.DOTALL,
)


def is_rendition(photo: bytes) -> bool:
    """Whether this is a small, whole JPEG that needs no turning and no colour conversion."""
    header = _RENDITION_HEADER.match(photo)
    if header is None or not photo.endswith(b"\xff\xd9"):
        return False
    return all(0 < int.from_bytes(side) <= RENDITION_SIDE for side in header.groups())


class Feed:
    """Renditions are decoded by nvJPEG and resized on the GPU. Other photos go to a pool of CPU threads."""

    def __init__(self, size: Size, device: torch.device) -> None:
        self._size = size
        self._device = device
        self._pool = ThreadPoolExecutor(usable_cores(), thread_name_prefix="decode")

    def read(self, photos: Sequence[bytes]) -> tuple[Tensor, dict[int, PhotoError]]:
        """uint8 [N, height, width, 3], and the errors by position. The row of a bad photo is black."""
        width, height = self._size
        pixels = torch.zeros(len(photos), height, width, 3, dtype=torch.uint8, device=self._device)
        on_device = [index for index, photo in enumerate(photos) if is_rendition(photo)]
        on_cpu = set(range(len(photos)))
        if decoded := self._decode_on_device([photos[index] for index in on_device]):
            for start in range(0, len(decoded), RESIZED_AT_ONCE):
                part = slice(start, start + RESIZED_AT_ONCE)
                pixels[on_device[part]] = batch_to_pixels(decoded[part], self._size)
            on_cpu.difference_update(on_device)

        results = self._pool.map(partial(try_read_pixels, size=self._size), [photos[i] for i in on_cpu])
        by_index = dict(zip(on_cpu, results, strict=True))
        errors = {index: result for index, result in by_index.items() if isinstance(result, PhotoError)}
        if readable := {i: result for i, result in by_index.items() if not isinstance(result, PhotoError)}:
            pinned = self._device.type == "cuda"
            staged = torch.empty(len(readable), height, width, 3, dtype=torch.uint8, pin_memory=pinned)
            np.stack(list(readable.values()), out=staged.numpy())
            pixels[list(readable)] = staged.to(self._device, non_blocking=True)
        return pixels, errors

    def _decode_on_device(self, photos: Sequence[bytes]) -> list[Tensor]:
        """All of the photos, or none: one bad photo fails the batch, and only the CPU can tell which."""
        if not photos:
            return []
        encoded = [torch.frombuffer(bytearray(photo), dtype=torch.uint8) for photo in photos]
        if self._device.type == "cuda":
            # nvJPEG writes without waiting for our stream, into memory that queued work may still be reading.
            torch.cuda.current_stream().synchronize()
        try:
            return list(torchvision.io.decode_jpeg(encoded, "RGB", self._device))
        except (RuntimeError, AttributeError) as error:  # AttributeError: torchvision plans to drop it
            warnings.warn(f"nvJPEG refused a batch, so the CPU decodes it: {error}", stacklevel=1)
            return []
