"""From the network's guesses, one for each cell and label, to a few boxes."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from pipeline.detector.photo import Box
from pipeline.model.folder import Floats

SAME_GARMENT = 0.5  # the overlap from which two guesses of one label mean one thing
MOST_PER_LABEL = 20


class Found(NamedTuple):
    label: int
    score: float
    corners: Floats  # left, top, right, bottom


class Garment(BaseModel):
    label: str
    score: float = Field(description="How sure the detector is, from 0 to 1.")
    box: Box = Field(description="X, Y, width and height, in pixels of the upright original.")


def areas(corners: Floats) -> Floats:
    return np.asarray((corners[..., 2:] - corners[..., :2]).clip(min=0).prod(-1))


def overlaps(box: Floats, others: Floats) -> Floats:
    """Intersection over union of [4] corners with each of [N, 4]."""
    shared = areas(np.hstack([np.maximum(box[:2], others[:, :2]), np.minimum(box[2:], others[:, 2:])]))
    return np.asarray(shared / (areas(box) + areas(others) - shared).clip(min=1e-9))


def merge_guesses(guesses: Floats, least_score: float) -> list[Found]:
    """`guesses` is [labels, cells, 5]: a score and four corners. Best first.

    The strongest guess left takes all that overlap it. Their weighted mean is steadier than its own box.
    """
    found = []
    for label, its_guesses in enumerate(guesses):
        left = its_guesses[its_guesses[:, 0] >= least_score / 2]
        for _ in range(MOST_PER_LABEL):
            if left[:, 0].max(initial=0) < least_score:
                break
            best = left[:, 0].argmax()
            agreeing = overlaps(left[best, 1:], left[:, 1:]) >= SAME_GARMENT
            agreeing[best] = True
            corners = np.average(left[agreeing, 1:], axis=0, weights=left[agreeing, 0] ** 2)
            found.append(Found(label, float(left[best, 0]), corners))
            left = left[~agreeing]
    return sorted(found, key=lambda each: -each.score)
