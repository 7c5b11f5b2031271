"""Whether two files are one photo, saved again, resized or cropped.

An embedding cannot tell: it moves as far under a crop as between a black and a grey colourway. So the two
photos are laid over each other (Lucas-Kanade, on a scale and a shift for each axis) and their colours compared.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline.photos.decode import decode_photo

Picture = NDArray[np.uint8]  # [3, SIDE, SIDE]
Array = NDArray[np.float32]

SIDE = 96
# Coarse to fine: samples along a side, and the mean difference in grey levels past which it is hopeless.
LEVELS = ((8, 8.0), (16, 6.0), (32, 6.0))
STEPS_PER_LEVEL = 8
COMPARED_SIDE = 48
# Of the photo that shows more, along each side.
LEAST_OVERLAP = 0.55
# In grey levels. Copies stay under it in all but a few samples; a recoloured trim or another print does not.
SAME_UP_TO = 16.0
IGNORED_SAMPLES = 4
# A shift by this share of a sample is resampling, not another outline.
SLACK = 0.1

_CENTRES = ((np.arange(SIDE) + 0.5) / SIDE - 0.5).astype(np.float32)


def read_picture(photo: bytes) -> Picture:
    """Raises PhotoError."""
    square = decode_photo(photo, (2 * SIDE, 2 * SIDE)).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return np.ascontiguousarray(np.asarray(square).transpose(2, 0, 1))


def same_picture(first: Picture, second: Picture) -> bool:
    return difference(first, second) <= SAME_UP_TO


def difference(first: Picture, second: Picture) -> float:
    """Nearly the largest difference in colour once they are aligned; infinite where they cannot be."""
    fixed, moving = first.astype(np.float32), second.astype(np.float32)
    warp = np.array([[1, 0], [1, 0]], np.float32)  # the scale and the shift, down and across
    for samples, hopeless in LEVELS:
        target = _sampled(fixed, samples)
        for _ in range(STEPS_PER_LEVEL):
            step, error = _step(target, moving, warp)
            warp += step
            if not _plausible(warp):
                return np.inf
            if np.abs(step).max() < 0.03 / samples:
                break
        if error > hopeless:
            return np.inf
    return _worst_difference(_sampled(fixed, COMPARED_SIDE), moving, warp)


def _grid(samples: int) -> Array:
    return ((np.arange(samples) + 0.5) / samples - 0.5).astype(np.float32)


def _sampler(samples: int, scale: float, shift: float) -> tuple[Array, Array, NDArray[np.bool_]]:
    """Matrices that blur and resample one axis and give its slope, and which samples lie inside both photos."""
    grid, blur = _grid(samples), 0.6 * scale / samples
    places = grid * scale + shift
    # Clipped, since the far tails would be denormal numbers, which are a hundred times slower.
    distances = ((_CENTRES - places[:, None]) / blur).clip(-6, 6)
    weights = np.exp(-0.5 * distances**2)
    weights /= weights.sum(1, keepdims=True)
    slopes = weights * (distances - (weights * distances).sum(1, keepdims=True)) / blur
    return weights, slopes, np.maximum(np.abs(grid), np.abs(places)) < 0.5 - 1 / samples


def _sampled(picture: Array, samples: int) -> Array:
    weights = _sampler(samples, 1, 0)[0]
    return weights @ picture @ weights.T


def _overlay(target: Array, moving: Array, warp: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Over the shared part: the difference, the slopes down and across, and the samples' places on each axis."""
    samples = target.shape[1]
    (down, down_slopes, rows), (across, across_slopes, columns) = (
        _sampler(samples, *axis) for axis in warp.tolist()
    )
    narrowed, grid = moving @ across[columns].T, _grid(samples)
    return (
        target[:, rows][:, :, columns] - down[rows] @ narrowed,
        down_slopes[rows] @ narrowed,
        down[rows] @ moving @ across_slopes[columns].T,
        grid[rows, None],
        grid[columns],
    )


def _step(target: Array, moving: Array, warp: Array) -> tuple[Array, float]:
    """One Gauss-Newton step, and the mean difference that it expects to leave."""
    error, down, across, y, x = _overlay(target, moving, warp)
    jacobian = np.stack([down * y, down, across * x, across]).reshape(4, -1)
    normal = jacobian @ jacobian.T
    # Damped, for a photo with nothing to hold on to along one axis, such as a swatch of stripes.
    step = np.linalg.solve(normal + (1e-4 * normal.trace() + 1) * np.eye(4), jacobian @ error.ravel())
    return step.reshape(2, 2).astype(np.float32), float(np.abs(error.ravel() - step @ jacobian).mean())


def _plausible(warp: Array) -> bool:
    return all(
        min(shift + scale / 2, 0.5) - max(shift - scale / 2, -0.5) >= LEAST_OVERLAP * max(scale, 1)
        for scale, shift in warp.tolist()
    )


def _worst_difference(target: Array, moving: Array, warp: Array) -> float:
    error, down, across, _, _ = _overlay(target, moving, warp)
    unexplained = (np.abs(error) - SLACK / COMPARED_SIDE * np.hypot(down, across)).max(0)
    return float(np.sort(unexplained, axis=None)[-1 - IGNORED_SAMPLES])
