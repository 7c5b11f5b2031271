"""From a decoded photo to network input: leave out the plain backdrop, keep the shape, pad with white."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline.photos.decode import decode_photo

Pixels = NDArray[np.uint8]
Size = tuple[int, int]  # width, height

SKETCH_SIDE = 64
MAX_ZOOM = 2
# A change of up to this many grey levels across two cells of the sketch is backdrop shading or JPEG noise.
_FLAT = 3.0
# This many cells of outline mark the start of the subject, so that a speck of dust does not.
_OUTLINE_CELLS = 4.0
_MARGIN_CELLS = 1.0


def read_pixels(photo: bytes, size: Size) -> Pixels:
    """The network input for an encoded photo. Raises PhotoError."""
    return to_pixels(decode_photo(photo, (size[0] * MAX_ZOOM, size[1] * MAX_ZOOM)), size)


def to_pixels(photo: Image.Image, size: Size) -> Pixels:
    """The [height, width, 3] network input for an RGB photo."""
    excess = int(max(photo.width / size[0], photo.height / size[1]) / (2 * MAX_ZOOM))
    if excess > 1:
        photo = photo.reduce(excess)
    sketch = np.asarray(photo.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BILINEAR), np.float32)
    frames = frame_subjects(sketch[None], np.array([photo.width]), np.array([photo.height]), size)
    left, top, step = (float(values[0]) for values in frames)

    reach = 2 * max(step, 1) + 1  # of the bicubic filter
    x, y = math.floor(left - reach), math.floor(top - reach)
    box = (left - x, top - y, left - x + step * size[0], top - y + step * size[1])
    canvas = Image.new("RGB", (math.ceil(box[2] + reach), math.ceil(box[3] + reach)), "white")
    canvas.paste(photo, (-x, -y))
    return np.asarray(canvas.resize(size, Image.Resampling.BICUBIC, box))


def frame_subjects(sketches: Any, widths: Any, heights: Any, size: Size) -> tuple[Any, Any, Any]:
    """Frames of the shape of `size` that hold every outline: (left, top, photo pixels per input pixel).

    `sketches` are the photos squeezed to [N, 64, 64, 3] floats. The arguments are all NumPy arrays or
    all torch tensors, so that CPU and GPU share this code. Every step is continuous in the pixel values:
    with a hard threshold, saving a photo again could make its frame jump.
    """
    across = abs(sketches[:, 1:-1, 2:] - sketches[:, 1:-1, :-2])
    down = abs(sketches[:, 2:, 1:-1] - sketches[:, :-2, 1:-1])
    change = across + down
    outline = ((change[..., 0] + change[..., 1] + change[..., 2]) / (3 * _FLAT) - 1).clip(0, 1)
    centre_x, span_x = _extent(outline.sum(1))
    centre_y, span_y = _extent(outline.sum(2))
    step = (span_x * widths / size[0]).clip(min=span_y * heights / size[1])
    left = _place(centre_x * widths, step * size[0], widths)
    top = _place(centre_y * heights, step * size[1], heights)
    return left, top, step


def _extent(outline: Any) -> tuple[Any, Any]:
    """The subject's centre and span along one axis, as shares of the photo's side."""
    so_far = outline.cumsum(1)
    to_come = so_far[:, -1:] - so_far + outline
    before, after = (
        ((1 - (seen / _OUTLINE_CELLS).clip(0, 1)).sum(1) - _MARGIN_CELLS).clip(min=0) / SKETCH_SIDE
        for seen in (so_far, to_come)
    )
    # With no outline at all the two blank runs overlap, and abs() keeps nearly the whole photo.
    return (1 + before - after) / 2, abs(1 - before - after).clip(min=1 / MAX_ZOOM)


def _place(centre: Any, length: Any, side: Any) -> Any:
    """Where a frame starts: around the centre, but with no more padding than it must have."""
    slack = side - length
    return (centre - length / 2).clip(slack.clip(max=0), slack.clip(min=0))
