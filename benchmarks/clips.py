"""Simulated clips: a camera that drifts over still photos. The benchmark and the tests share them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

RATE = 10


def drift(
    photo: Image.Image, seconds: float, size: tuple[int, int], zoom: float = 0.08
) -> Iterator[Image.Image]:
    """Frames that close in on a photo, between black bars."""
    for share in np.linspace(0, zoom / 2, round(seconds * RATE)):
        x, y = share * photo.width, share * photo.height
        part = photo.resize(photo.size, Image.Resampling.BILINEAR, (x, y, photo.width - x, photo.height - y))
        yield ImageOps.pad(part, size, Image.Resampling.BILINEAR)


def write_clip(path: Path, frames: Iterable[Image.Image], rate: int = RATE, **options: str) -> Path:
    """The suffix chooses the container, and `options` are its muxer's."""
    with av.open(path, "w", container_options=options) as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "26"})
        assert isinstance(stream, av.VideoStream)
        for number, frame in enumerate(frames):
            if not number:
                stream.codec_context.width, stream.codec_context.height = frame.size
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return path
