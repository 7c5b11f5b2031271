"""Models and photos that need no download, for timing and checking engines on a bare machine."""

from pathlib import Path

import numpy as np
import torch

from pipeline.model.encoder import Encoder
from pipeline.model.folder import Model
from pipeline.model.golden import OUTLINES, draw_garment
from pipeline.model.ranges import measure_ranges
from pipeline.model.spec import Spec
from pipeline.model.weights import save_model
from pipeline.photos.pixels import read_pixels


def seeded_model(spec: Spec, folder: Path, *, calibrated: bool = False) -> Model:
    torch.manual_seed(0)
    encoder = Encoder(spec).eval()
    with torch.no_grad():
        for name, parameter in encoder.named_parameters():
            if name.endswith("gamma"):
                parameter.fill_(0.5)  # timm starts it at 1e-6, which would hide a broken block
    ranges = None
    if calibrated:
        pixels = np.stack([read_pixels(photo, spec.size) for photo in drawn_photos(24, seed=1)])
        ranges = measure_ranges(encoder.photo, [torch.from_numpy(pixels)])
    return save_model(encoder, "seeded", folder, ranges)


def drawn_photos(count: int, seed: int = 0) -> list[bytes]:
    """Distinct garments, in the format of renditions."""
    chance = np.random.default_rng(seed)
    colours = chance.choice(200**3, count, replace=False)
    return [
        draw_garment(
            OUTLINES[number % len(OUTLINES)],
            (colour % 200, colour // 200 % 200, colour // 200**2),
            stripe=int(chance.integers(8, 80)),
        )
        for number, colour in enumerate(colours.tolist())
    ]
