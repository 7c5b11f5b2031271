"""Fits the starter's two projections and its int8 ranges: `python -m benchmarks.fit_starter DATA OUT`.

It reads `clothing-small`, `street-ccp` and the development half of `luma`, and no label.
docs/model.md credits them.
"""

import argparse
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor

from benchmarks.datasets import read_articles
from pipeline.model.colour import COLOUR_WIDTH
from pipeline.model.encoder import PhotoEncoder
from pipeline.model.hub import published_weights
from pipeline.model.ranges import measure_ranges
from pipeline.model.starter_build import BACKBONE, BACKBONE_REVISION, RANGES_PREFIX, STARTER_SPEC
from pipeline.photos.pixels import to_pixels

Views = list[Image.Image]  # of one article


@dataclass(frozen=True)
class Recipe:
    """Chosen by cross-validation within the development half."""

    width: int
    studio_share: float  # of the spread between articles
    studio_view_share: float  # of the spread between views of one article
    shrinkage: float


FORM = Recipe(width=98, studio_share=0.4, studio_view_share=0.5, shrinkage=0.0013)
TINT = Recipe(width=30, studio_share=0.5, studio_view_share=0.3, shrinkage=0.01)


def everyday_articles(data: Path) -> Iterator[Views]:
    """Amateur photos and garments cut from street photos, each with a mirrored crop as its second view."""
    chance = random.Random(0)

    def with_second_view(photo: Image.Image) -> Views:
        left, top, right, bottom = (chance.uniform(0, 0.15) * side for side in photo.size * 2)
        crop = photo.crop((left, top, photo.width - right, photo.height - bottom))
        return [photo, crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT)]

    for article in read_articles(data / "clothing-small"):
        yield with_second_view(Image.open(article.photos[0]).convert("RGB"))
    street = json.loads((data / "street-ccp" / "annotations.json").read_text())
    files = {image["id"]: data / "street-ccp" / image["file_name"] for image in street["images"]}
    for garment in [each for each in street["annotations"] if min(each["bbox"][2:]) >= 48][::2]:
        photo = Image.open(files[garment["image_id"]]).convert("RGB")
        x, y, w, h = garment["bbox"]
        right, bottom = min(x + 1.15 * w, photo.width), min(y + 1.15 * h, photo.height)
        yield with_second_view(photo.crop((max(x - 0.15 * w, 0), max(y - 0.15 * h, 0), right, bottom)))


def studio_articles(data: Path) -> Iterator[Views]:
    for article in read_articles(data / "luma"):
        if not article.held_out:
            yield [Image.open(path).convert("RGB") for path in article.photos]


def fit_projection(everyday: list[Tensor], studio: list[Tensor], recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Weight and bias of a linear discriminant: directions in which articles differ and views do not."""
    between = torch.lerp(torch.cat(everyday).T.cov(), torch.cat(studio).T.cov(), recipe.studio_share)
    within = torch.lerp(_view_spread(everyday), _view_spread(studio), recipe.studio_view_share)
    spread, axes = torch.linalg.eigh(within)
    steady = axes / (spread + recipe.shrinkage * spread.sum()).sqrt()
    spread, axes = torch.linalg.eigh(steady.T @ between @ steady)
    # Half whitening: full whitening would raise noise to the level of the strongest direction.
    weight = (steady @ axes[:, -recipe.width :] / spread[-recipe.width :] ** 0.25).flip(1).T
    mean = torch.lerp(torch.cat(everyday).mean(0), torch.cat(studio).mean(0), recipe.studio_share)
    weight *= 0.03 / weight.std()  # the output is normalised, so take a scale that suits training
    return weight, -weight @ mean


def _view_spread(articles: list[Tensor]) -> Tensor:
    differences = torch.cat([views[1:] - views[0] for views in articles])
    return differences.T @ differences / len(differences)


@torch.no_grad()
def fit(data: Path) -> dict[str, Tensor]:
    photo = PhotoEncoder(STARTER_SPEC).eval()
    photo.load_backbone(published_weights(BACKBONE, BACKBONE_REVISION))
    everyday, studio = (
        [torch.from_numpy(np.stack([to_pixels(view, STARTER_SPEC.size) for view in views])) for views in each]
        for each in (everyday_articles(data), studio_articles(data))
    )
    features: list[Tensor] = []
    photo.register_forward_hook(lambda _, __, output: features.append(output.double()))
    ranges = measure_ranges(photo, everyday + studio)

    fitted = {RANGES_PREFIX + name: torch.from_numpy(value) for name, value in ranges.items()}
    parts = {"form": (FORM, slice(-COLOUR_WIDTH)), "tint": (TINT, slice(-COLOUR_WIDTH, None))}
    for name, (recipe, columns) in parts.items():
        part = [views[:, columns] for views in features]
        weight, bias = fit_projection(part[: len(everyday)], part[len(everyday) :], recipe)
        fitted |= {f"{name}.weight": weight, f"{name}.bias": bias}
    return {name: value.half().contiguous() for name, value in fitted.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("out", type=Path, help="the safetensors file to write")
    arguments = parser.parse_args()
    save_file(fit(arguments.data), arguments.out)
