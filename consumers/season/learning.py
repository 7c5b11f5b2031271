"""Learns a prior from the articles that have had demand (empirical Bayes)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from consumers.season.curves import TINY, Evidence, Floats, Likelihood, expectation, smooth, times
from consumers.season.priors import Prior
from consumers.season.regression import Regression, integrate

# The broad N(0, I) counts as this many articles, which keeps a small shop's prior humble.
IMAGINED_ARTICLES = 6
# However alike a shop's articles are, the next one's own demand must be able to show that it differs.
LEAST_VARIANCE = 0.01
ROUNDS = 3
UPDATES = 3

# The likelihood of each article's θ, given the prior's means and precision to find its mode with.
Approximate = Callable[[Floats, Floats], Likelihood]


def shop_profile(evidence: Evidence, wraps: bool) -> Floats:
    """The pooled curve, in which no best seller drowns the rest. It is smooth but for the weeks that stand out."""
    flat, weight = expectation(evidence, np.ones(1))
    weight = (weight * flat).sum(1, keepdims=True) / (flat.sum(1, keepdims=True) + TINY)
    seen, exposure = (weight * evidence.units).sum(0), (weight * flat).sum(0)
    smoothed = (smooth(seen, 1.5, wraps) + 0.5) / (smooth(exposure, 1.5, wraps) + 0.5)
    excess = (seen - smoothed * exposure) / np.sqrt(smoothed * exposure + 1)
    noise = max(1.0, float(np.median(np.square(excess))) / 0.455)  # 0.455 is the median of χ²(1)
    kept = (1 - 4 * noise / (np.square(excess) + TINY)).clip(0)
    profile: Floats = smoothed + kept * ((seen + 0.5) / (exposure + 0.5) - smoothed)
    return profile


def _power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    result: Floats = (vectors * values.clip(TINY) ** exponent) @ vectors.T
    return result


def _better_covariance(marginal: Likelihood, mean: Floats, covariance: Floats) -> Floats:
    """One minorise-maximise step for a variance component. On sparse sales EM would take hundreds."""
    identity = np.eye(len(covariance))
    residuals = (marginal.pull - times(marginal.precision, mean)) @ covariance
    scatter = residuals.T @ residuals + IMAGINED_ARTICLES * identity
    information = marginal.precision.sum(0) + IMAGINED_ARTICLES * np.linalg.inv(covariance)
    root, inverse_root = _power(information, 0.5), _power(information, -0.5)
    values, vectors = np.linalg.eigh(inverse_root @ _power(root @ scatter @ root, 0.5) @ inverse_root)
    better: Floats = (vectors * values.clip(LEAST_VARIANCE)) @ vectors.T
    return better


def plain_prior(profile: Floats, basis: Floats, articles: int, approximate: Approximate) -> Prior:
    """The prior of an article that nothing is known of."""
    identity = np.eye(basis.shape[1])
    centre, spread = np.zeros(len(identity)), identity
    for _ in range(ROUNDS):
        likelihood = approximate(np.tile(centre, (articles, 1)), _power(spread, -1))
        for _ in range(UPDATES):
            marginal = integrate(likelihood, spread)
            centre = np.linalg.solve(marginal.precision.sum(0) + identity, marginal.pull.sum(0))
            spread = _better_covariance(marginal, centre, spread)
    return Prior(profile, basis, centre, spread, 0.5, np.zeros((0, len(identity))), spread)


def with_looks(
    plain: Prior, compared: Floats, between: Floats, approximate: Approximate
) -> tuple[Prior, Floats]:
    """Adds what photos and attributes tell, if anything. Also gives each article's θ as foreseen from others."""
    foreseen, unexplained = np.tile(plain.centre, (compared.shape[1], 1)), plain.spread
    regression = None
    for _ in range(2):
        likelihood = approximate(foreseen, _power(unexplained, -1))
        marginal = integrate(likelihood, unexplained)
        centred = Likelihood(marginal.precision, marginal.pull - times(marginal.precision, plain.centre))
        regression = Regression.best(centred, plain.spread, compared, between, regression)
        if regression is None:
            return plain, np.tile(plain.centre, (len(foreseen), 1))
        foreseen = plain.centre + regression.held_out(centred)
        for _ in range(2 * UPDATES):
            unexplained = _better_covariance(integrate(likelihood, unexplained), foreseen, unexplained)
    assert regression is not None
    weights = regression.weights(centred)
    return replace(
        plain, photo_share=regression.photo_share, weights=weights, unexplained=unexplained
    ), foreseen
