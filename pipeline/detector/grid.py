"""The grid of cells that the network sees a photo as."""

import numpy as np
from PIL import Image

from pipeline.photos.pixels import Pixels, Size

CELL = 14  # pixels
SHORT_SIDE = 18  # cells
LONGEST_SIDE = 40


def grid_for(size: Size) -> Size:
    """Columns and rows, in the proportions of a photo of this size."""
    scale = min(SHORT_SIDE / min(size), LONGEST_SIDE / max(size))
    return max(round(size[0] * scale), 2), max(round(size[1] * scale), 2)


def on_grid(photo: Image.Image) -> Pixels:
    columns, rows = grid_for(photo.size)
    return np.asarray(photo.resize((columns * CELL, rows * CELL), Image.Resampling.BICUBIC, reducing_gap=3))
