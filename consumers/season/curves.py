"""Bayesian curves over weeks, for many articles at once.

A curve is the shop's `profile`, bent by `basis @ θ`. The coefficients θ have a normal prior, and the units
seen are quasi-Poisson around level × exposure × curve. An article's level is free, so that a part of a year
says only how its weeks compare with one another.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

Floats = NDArray[np.float64]

YEAR = 52
HARMONICS = 10
# However much sells, one week strays from its curve by about √0.02, or 14%.
WEEKLY_VARIANCE = 0.02
# A squared distance from the prior's mean, in its standard deviations.
USUAL_SURPRISE = 12
NEWTON_STEPS = 3
LONGEST_STEP = 1.5
TINY = 1e-12


class Evidence(NamedTuple):
    units: Floats  # [articles, weeks]
    exposure: Floats  # what the units would be proportional to under a flat curve; 0 where unobserved
    repeats: Floats  # how many real weeks each column stands for
    dispersion: Floats  # [articles, 1]: variance over mean


class Likelihood(NamedTuple):
    """exp(θ·pull - θ·precision·θ / 2)"""

    precision: Floats  # [articles, K, K]
    pull: Floats  # [articles, K]


def yearly_basis() -> Floats:
    """[52, K], scaled so that θ ~ N(0, I) spans smooth seasons from faint to strong."""
    harmonic = np.arange(1, HARMONICS + 1)
    angle = 2 * np.pi * np.arange(YEAR)[:, None] * harmonic / YEAR
    basis: Floats = np.hstack([np.cos(angle), np.sin(angle)]) * np.tile(0.9 / harmonic**1.9, 2)
    return basis


def ageing_basis(weeks: int) -> Floats:
    """[weeks, K]: the main ways of a random walk that moves most in the first weeks."""
    time = np.sqrt(np.arange(weeks) + 0.5)
    variances, ways = np.linalg.eigh(0.5 * np.exp(-np.abs(time[:, None] - time) / 4))
    basis: Floats = (ways * np.sqrt(variances))[:, -12:]
    return basis


def smooth(values: Floats, weeks: float, wraps: bool = True) -> Floats:
    smoothed: Floats = gaussian_filter1d(values, weeks, mode="wrap" if wraps else "nearest")
    return smoothed


def shares(values: Floats) -> Floats:
    result: Floats = values / (values.sum(-1, keepdims=True) + TINY)
    return result


def expectation(evidence: Evidence, curves: Floats) -> tuple[Floats, Floats]:
    """The units expected under `curves`, and the weight of each week: its mean over its variance."""
    shape = shares(evidence.exposure * curves)
    expected = shape * evidence.units.sum(1, keepdims=True)
    return expected, 1 / (evidence.dispersion + WEEKLY_VARIANCE * expected / (evidence.repeats + TINY))


def linearise(evidence: Evidence, profile: Floats, basis: Floats, bend: Floats) -> Likelihood:
    """The normal likelihood that touches the true one at the curves profile × exp(bend)."""
    expected, weight = expectation(evidence, profile * np.exp(bend))
    information = weight * expected
    pull = information * bend + weight * (evidence.units - expected)
    size = basis.shape[1]
    squares = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
    # Whatever a change of level could explain as well is taken out.
    level, total = information @ basis, information.sum(1, keepdims=True) + TINY
    return Likelihood(
        (information @ squares).reshape(-1, size, size) - level[:, :, None] * (level / total)[:, None, :],
        pull @ basis - level * pull.sum(1, keepdims=True) / total,
    )


def times(matrices: Floats, vectors: Floats) -> Floats:
    product: Floats = (matrices @ vectors[..., None])[..., 0]
    return product


def most_likely(likelihood: Likelihood, mean: Floats, precision: Floats) -> Floats:
    """θ, under the prior of this mean and precision."""
    pull = likelihood.pull + times(precision, mean)
    return np.linalg.solve(likelihood.precision + precision, pull[..., None])[..., 0].astype(np.float64)


def settle(
    evidence: Evidence, profile: Floats, basis: Floats, mean: Floats, precision: Floats
) -> tuple[Likelihood, Floats]:
    """The likelihood at the posterior's mode, for curves of the form profile × exp(basis @ θ).

    With it comes each article's prior precision, loosened as Student's t would for one that is unlike the rest.
    """
    bend, loosened = mean @ basis.T, precision
    expected, _ = expectation(evidence, profile * np.exp(bend))
    # Newton's method overshoots from far away, so it starts near the data and takes short steps.
    seen, foreseen = (smooth(units, 2) + evidence.dispersion for units in (evidence.units, expected))
    bend = bend + np.log(seen / foreseen)
    for _ in range(NEWTON_STEPS):
        wanted = most_likely(linearise(evidence, profile, basis, bend), mean, loosened)
        surprise = ((wanted - mean) * times(precision, wanted - mean)).sum(1) / USUAL_SURPRISE
        loosened = precision / surprise.clip(1)[:, None, None]
        step = wanted @ basis.T - bend
        bend = bend + (step - step.mean(1, keepdims=True)).clip(-LONGEST_STEP, LONGEST_STEP)
    return linearise(evidence, profile, basis, bend), loosened
