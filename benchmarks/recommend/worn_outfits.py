"""Picking the missing garment out of four of its kind, on `street-ccp`, and what could give it away.

Even-numbered photos are learnt from, and were used for every choice of method. Odd-numbered ones are the test.
"""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.recommend import Rows
from consumers.recommend.compatibility import Outfits, learn, less_kind_means, picks_right, questions
from consumers.recommend.cutouts import cut_outs
from consumers.recommend.worn import SIDE, embed
from infra.settings import load_settings
from pipeline.detector.coco import read_coco
from pipeline.photos.decode import encode_rendition
from schemas.records import STARTER

DRAWS = 20


def _only_background(image: Image.Image, box: np.ndarray, garment: Image.Image) -> Image.Image:
    """The part of the box that the cut-out dropped."""
    pixels, kept = np.array(image.crop(box.round().tolist()).resize(garment.size)), np.asarray(garment)
    pixels[(kept != 255).any(2)] = 255
    return Image.fromarray(pixels)


def _embedded(images: list[Image.Image]) -> np.ndarray:
    for image in images:
        image.thumbnail((SIDE, SIDE))
    return embed(load_settings(), STARTER, map(encode_rendition, images), lambda _: None)


def _accuracy(right: np.ndarray, photos: np.ndarray) -> str:
    """The interval resamples photos, since one photo's questions are not independent."""
    wins, counts = np.bincount(photos, right), np.bincount(photos)
    drawn = np.random.default_rng(0).choice(np.flatnonzero(counts), (2000, np.count_nonzero(counts)))
    return f"{right.mean():.3f} ± {1.96 * (wins[drawn].sum(1) / counts[drawn].sum(1)).std():.3f}"


def measure(data: Path, _scratch: Path) -> Rows:
    rows: list[tuple[Any, ...]] = []
    for number, example in enumerate(read_coco(data / "street-ccp" / "annotations.json", None, "auto")[1]):
        image, corners = example.scaled()
        for label, box, garment in zip(example.labels, corners, cut_outs(image, corners), strict=True):
            if garment:
                rows.append((number, label, box, garment, _only_background(image, box, garment)))
    photo, kind, boxes = (np.array([row[column] for row in rows]) for column in range(3))

    def fitted(column: int) -> tuple[np.ndarray, Outfits]:
        vectors = _embedded([row[column] for row in rows])
        learnt, tested = (
            Outfits(less_kind_means(vectors[part], kind[part]), photo[part] // 2, kind[part])
            for part in (photo % 2 == 0, photo % 2 == 1)
        )
        return learn(learnt), tested

    (matrix, tested), background = fitted(3), fitted(4)
    asked = np.vstack([questions(tested, seed) for seed in range(DRAWS)])
    photos, right = tested.outfit[asked[:, 0]], picks_right(matrix, tested, asked)
    yield f"{len(asked) // DRAWS} garments in {len(set(photos))} held-out photos; chance is 0.25", "Right"
    yield "Cut-out garments, as the product learns them", _accuracy(right, photos)
    yield (
        "Mere likeness of the cut-outs",
        _accuracy(picks_right(np.eye(len(matrix)), tested, asked), photos),
    )
    gives_away = picks_right(*background, asked)
    yield "Only what was cut away", _accuracy(gives_away, photos)
    yield (
        "Cut-outs, on the questions that what was cut away gets wrong",
        _accuracy(right[~gives_away], photos[~gives_away]),
    )

    low, high = boxes[photo % 2 == 1, :2], boxes[photo % 2 == 1, 2:]
    apart = ((low[:, None] >= high) | (high[:, None] <= low)).any(2)
    context = apart & (tested.outfit[:, None] == tested.outfit) & (tested.kind[:, None] != tested.kind)
    scores = np.einsum("qd,qod->qo", (context @ tested.looks @ matrix)[asked[:, 0]], tested.looks[asked])
    posed = context.any(1)[asked[:, 0]]
    yield (
        "Cut-outs, given only the garments whose boxes do not touch the missing one's",
        _accuracy(scores.argmax(1)[posed] == 0, photos[posed]),
    )
