"""Simulated size returns that depend on real photos, and the baseline that any flag has to beat.

The photo's part is measured on its pixels, never on its embedding. A style's cut is that measurement and
noise, mixed; the 15% at either end are returned for their size at four times their category's odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.special import bdtr, ndtri

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

LOOKS = ("silhouette", "shade")
MISCUT_SHARE, MISCUT_ODDS = 0.15, 4
BUYERS, FALSE_FLAGS = 400, 0.05


def measure(photo: Path) -> tuple[float, float]:
    """How much of the frame the garment fills, and how light it is."""
    with Image.open(photo) as image:
        image.draft("L", (64, 64))
        grey = np.asarray(image.convert("L").resize((48, 64)), float)
    garment = np.abs(grey - np.median(grey[:, [0, -1]])) > 12
    return float(garment.mean()), float(grey[garment].mean() if garment.any() else grey.mean())


@dataclass(frozen=True)
class Shop:
    miscut: Counts  # [articles]: 0 runs small, 1 runs large, -1 is true to size
    said: Counts  # [articles, buyers + 1, 2]: too small and too large, among the first so many buyers


def simulate(look: Floats, groups: Sequence[str], styles: Sequence[str], told: float, seed: int) -> Shop:
    """`look` is compared within `groups`, and `told` is its share of the variance of the cut."""
    chance = np.random.default_rng(seed)
    group, style = (np.unique(names, return_inverse=True)[1] for names in (groups, styles))
    rank = np.empty(len(look))
    for number in range(group.max() + 1):
        (members,) = np.nonzero(group == number)
        rank[members] = (look[members].argsort().argsort() + 0.5) / len(members)
    cut = np.sqrt(told) * ndtri(rank) + np.sqrt(1 - told) * chance.normal(size=style.max() + 1)[style]
    miscut = np.select([cut < ndtri(MISCUT_SHARE), cut > -ndtri(MISCUT_SHARE)], [0, 1], -1)
    odds = chance.uniform(0.04, 0.1, (group.max() + 1, 2))[group] * chance.lognormal(0, 0.2, (len(cut), 2))
    odds *= np.where(miscut[:, None] == [0, 1], MISCUT_ODDS, 1)
    bounds = np.cumsum(odds / (1 + odds.sum(1, keepdims=True)), 1)
    answers = (chance.random((len(cut), BUYERS, 1)) > bounds[:, None]).sum(2)
    said = np.cumsum(answers[..., None] == [0, 1], 1)
    return Shop(miscut, np.pad(said, ((0, 0), (1, 0), (0, 0))))


def binomial_test(said: Counts, usual: Floats) -> Floats:
    """The baseline: one less the chance of so many returns at the category's rate. Shaped like `said`."""
    buyers = np.arange(said.shape[1])[:, None]
    return np.where(said > 0, bdtr(np.maximum(said - 1, 0), buyers, usual[:, None]), 0)


def returns_until_flag(shop: Shop, evidence: Floats) -> float:
    """The mean over miscut articles, with the bar set so that 5% of the others are ever flagged.

    `evidence` is shaped like `shop.said`. An article that is never flagged counts with all its returns.
    """
    bar = np.quantile(evidence[shop.miscut < 0].max((1, 2)), 1 - FALSE_FLAGS)
    (miscut,) = np.nonzero(shop.miscut >= 0)
    raised = evidence[miscut, :, shop.miscut[miscut]] > bar
    buyers = np.where(raised.any(1), raised.argmax(1), BUYERS)
    return float(shop.said[miscut, buyers].sum(1).mean())
