"""Garments cut out of a photo of someone wearing them.

A plain box also shows the street and the neighbouring garments, so boxes of one photo would look alike whatever
was worn, and nothing learnt from them would hold for a shop's photos.
"""

import numpy as np
from PIL import Image
from scipy import ndimage

from consumers.recommend.events import Array

LEVELS = 16
SMALLEST_SIDE = 8


def _colour_shares(colours: Array) -> Array:
    counts = np.bincount(colours, minlength=LEVELS**3).reshape((LEVELS,) * 3).astype(np.float32)
    return np.asarray(ndimage.gaussian_filter(counts, 0.6).ravel() / max(len(colours), 1) + 1e-5)


def cut_outs(image: Image.Image, corners: Array) -> list[Image.Image | None]:
    """Each box on white, or None where it is too small.

    A pixel stays if its colour is commoner in the box than just around it, and no smaller box has claimed it.
    So no pixel is in two garments.
    """
    pixels = np.asarray(image.convert("RGB"))
    colours = (pixels // (256 // LEVELS)).astype(np.int32) @ np.array([LEVELS**2, LEVELS, 1], np.int32)
    boxes = np.rint(corners).astype(int).clip(0, [image.width, image.height] * 2)
    claimed, garments = np.zeros(colours.shape, bool), {}
    for number in np.argsort((boxes[:, 2:] - boxes[:, :2]).prod(1)):
        left, top, right, bottom = boxes[number]
        if min(right - left, bottom - top) < SMALLEST_SIDE:
            continue
        margin = max(right - left, bottom - top) // 4
        box, around = np.s_[top:bottom, left:right], np.zeros(colours.shape, bool)
        around[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin] = True
        around[box] = False
        inside, outside = _colour_shares(colours[box][~claimed[box]]), _colour_shares(colours[around])
        odds = np.log(inside / outside)[colours[box]].clip(-2, 2)
        own = (ndimage.gaussian_filter(odds, 1 + margin / 15) > 0.4) & ~claimed[box]
        claimed[box] |= own
        if own.sum() >= SMALLEST_SIDE**2:
            garments[number] = Image.fromarray(np.where(own[..., None], pixels[box], 255).astype(np.uint8))
    return [garments.get(number) for number in range(len(boxes))]
