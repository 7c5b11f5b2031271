"""A direction in fashion space, from the vectors at its two ends."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Vectors = NDArray[np.float32]

FEWEST_EXAMPLES = 3
MOST_EXAMPLES = 20_000
FOLDS = 5
SHRINKAGE = 0.6  # of the covariance, towards a sphere
LEAST_PROGRESS = 0.15


class Direction(BaseModel):
    """Reading a position and moving along the axis take different vectors.

    `weights` ignores what varies within either end, such as the cut. `step` is how the ends differ on average.
    """

    weights: list[float]
    bias: float
    step: list[float]

    def positions(self, vectors: Vectors) -> Vectors:
        """-1 is the average article at the start, and 1 the average one at the end."""
        # Not BLAS: its threads would spin on the cores that the worker needs.
        return np.asarray(np.einsum("...j,j->...", vectors, np.array(self.weights, np.float32)) + self.bias)

    def moved(self, vector: Vectors, amount: float) -> Vectors:
        """1 is as far as from the start to the end."""
        moved = vector + amount * np.array(self.step, np.float32)
        return np.asarray(moved / max(np.linalg.norm(moved), 1e-9), np.float32)


def is_further(own: float, other: float, amount: float) -> bool:
    """Whether the position `other` shows enough of a move by `amount`, of which 1 spans two units."""
    return (other - own) * amount >= 2 * LEAST_PROGRESS * amount**2


def learn_direction(start: Vectors, end: Vectors) -> Direction:
    """Fisher's discriminant, with both ends weighing the same however many examples each has."""
    start, end = (_some(side) for side in (start, end))
    step, middle = end.mean(0) - start.mean(0), (end.mean(0) + start.mean(0)) / 2
    within = np.cov(start.T, bias=True) + np.cov(end.T, bias=True)
    sphere = max(within.trace(), 1e-6) / len(step) * np.eye(len(step))
    weights = np.linalg.solve((1 - SHRINKAGE) * within + SHRINKAGE * sphere, step)
    weights *= 2 / max(weights @ step, 1e-9)
    return Direction(weights=weights.tolist(), bias=float(-weights @ middle), step=step.tolist())


def held_out_auc(start: Vectors, end: Vectors) -> float:
    """Cross-validated. Folds are runs of neighbours, since in order of id a style's colourways are such."""
    sides = [_some(side) for side in (start, end)]
    count = min(FOLDS, *map(len, sides))
    folds = [np.arange(len(side)) * count // len(side) for side in sides]
    positions = [np.zeros(len(side), np.float32) for side in sides]
    for fold in range(count):
        direction = learn_direction(*(side[its != fold] for side, its in zip(sides, folds, strict=True)))
        for side, its, placed in zip(sides, folds, positions, strict=True):
            placed[its == fold] = direction.positions(side[its == fold])
    return auc(*positions)


def auc(lower: Vectors, higher: Vectors) -> float:
    """The chance that one of `higher` is above one of `lower`. A tie counts half."""
    ordered = np.sort(lower)
    below = np.searchsorted(ordered, higher, "left") + np.searchsorted(ordered, higher, "right")
    return float(below.mean() / 2 / len(lower))


def _some(side: Vectors) -> Vectors:
    return side[:: (len(side) - 1) // MOST_EXAMPLES + 1]
