"""`to_pixels` for a whole batch on one device. Resizing is linear, so it is two matrix products."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from pipeline.photos.pixels import SKETCH_SIDE, Size, frame_subjects


def batch_to_pixels(photos: Sequence[Tensor], size: Size) -> Tensor:
    """uint8 [3, height, width] photos of any sizes to uint8 [N, height, width, 3] network input."""
    shapes = [(photo.shape[1], photo.shape[2]) for photo in photos]
    rows, columns = (max(sides) for sides in zip(*shapes, strict=True))
    canvas = photos[0].new_full((len(photos), 3, rows, columns), 255)
    for slot, photo, (height, width) in zip(canvas, photos, shapes, strict=True):
        slot[:, :height, :width] = photo
    # As ink on white paper, everything outside a photo is zero and adds nothing to a product.
    ink = (255 - canvas).float()
    heights, widths = torch.tensor(shapes, dtype=torch.float32, device=ink.device).unbind(1)

    sketches = _resample(ink, _squeeze_weights(heights, rows), _squeeze_weights(widths, columns))
    left, top, step = frame_subjects(sketches, widths, heights, size)
    reach = 2 * math.ceil(max(columns / size[0], rows / size[1])) + 1
    down = _bicubic_weights(top, step, size[1], rows, reach)
    across = _bicubic_weights(left, step, size[0], columns, reach)
    return _resample(ink, down, across).to(torch.uint8).contiguous()


def _resample(ink: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """Like Pillow: across, then down, with rounding to 8 bits after each. Channels come out last."""
    ink = (ink.flatten(1, 2) @ across.mT).round_().clamp_(0, 255).view(*ink.shape[:3], -1)
    ink = (down[:, None] @ ink).round_().clamp_(0, 255)
    return (255 - ink).permute(0, 2, 3, 1)


def _squeeze_weights(sides: Tensor, longest: int) -> Tensor:
    """[N, 64, longest]: the bilinear filter that maps each photo's whole side to the sketch's."""
    step = (sides / SKETCH_SIDE)[:, None, None]
    sources = _centres(longest, sides)
    distance = (sources - _centres(SKETCH_SIDE, sides)[:, None] * step).abs() / step.clamp(min=1)
    weights = (1 - distance).clamp(min=0) * (sources < sides[:, None, None])
    return weights / weights.sum(-1, keepdim=True)


def _bicubic_weights(start: Tensor, step: Tensor, count: int, longest: int, reach: int) -> Tensor:
    """[N, count, longest]. Each row is normalised over all its taps, also those outside the photo."""
    step = step[:, None, None]
    targets = start[:, None, None] + _centres(count, start)[:, None] * step
    taps = targets.floor() - reach + _centres(2 * reach + 1, start)
    total = _cubic((taps - targets) / step.clamp(min=1)).sum(-1, keepdim=True)
    return _cubic((_centres(longest, start) - targets) / step.clamp(min=1)) / total


def _cubic(offset: Tensor) -> Tensor:
    """Catmull-Rom, which is Pillow's bicubic filter."""
    x = offset.abs().clamp(max=2)
    return torch.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)


def _centres(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, dtype=like.dtype, device=like.device) + 0.5
