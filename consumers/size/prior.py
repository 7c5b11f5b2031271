"""The prior of Size Flags, from a category's base rates and the student's hints, by empirical Bayes."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from consumers.size.beliefs import Belief, log_joint, softmax
from consumers.size.counts import Floats

# A row for each cut: its log weight, its log odds of too small and too large over the category's, its
# log concentration, and how the first three move with each of the two hints.
START = np.array(
    [
        [0.0, -0.3, -0.3, 4.5, *[0] * 6],  # true to size
        [-1.5, 0.5, -0.5, 4.0, *[0] * 6],  # runs a little small
        [-1.5, -0.5, 0.5, 4.0, *[0] * 6],
        [-2.0, 1.2, -0.5, 3.0, *[0] * 6],  # runs small
        [-2.0, -0.5, 1.2, 3.0, *[0] * 6],
    ]
)
# How far from there each column is expected to lie. This is what speaks where articles are few.
LEEWAY = np.array([1.5, 0.7, 0.7, 0.8, 1.5, 1.5, *[0.2] * 4])
# No fit has seen everything, so a vague cut is always kept, and enough returns overrule any prior.
VAGUE_WEIGHT, VAGUE_CONCENTRATION = 0.005, 3


class Prior(NamedTuple):
    cuts: Floats  # shaped like START

    def belief(self, usual: Floats, hints: Floats) -> Belief:
        """Both are [articles, 2]."""
        weights, alphas = _belief(self.cuts, usual, hints)
        return Belief(
            np.column_stack([weights * (1 - VAGUE_WEIGHT), np.full(len(usual), VAGUE_WEIGHT)]),
            np.concatenate([alphas, VAGUE_CONCENTRATION * _three(usual)[:, None]], 1),
        )


def _three(usual: Floats) -> Floats:
    return np.column_stack([usual, 1 - usual.sum(1)]).clip(1e-6)


def _belief(cuts: Floats, usual: Floats, hints: Floats) -> Belief:
    moved = cuts[:, :3] + np.einsum("ah,cph->acp", hints, cuts[:, 4:].reshape(-1, 3, 2))
    odds = np.log(_three(usual))[:, None] + np.pad(moved[..., 1:], ((0, 0), (0, 0), (0, 1)))
    return Belief(softmax(moved[..., 0]), np.exp(cuts[:, 3, None]) * softmax(odds))


def cost(cuts: Floats, usual: Floats, hints: Floats, outcomes: Floats) -> tuple[float, Floats]:
    """Minus the log posterior of the cuts, and its gradient."""
    prior = _belief(cuts, usual, hints)
    joint, alphas = log_joint(prior, outcomes), prior.alphas
    share, total = softmax(joint), alphas.sum(-1, keepdims=True)
    slope = digamma(alphas + outcomes[:, None]) - digamma(alphas)
    slope += digamma(total) - digamma(total + outcomes.sum(1)[:, None, None])
    by_log_alpha = share[..., None] * slope * alphas
    by_odds = by_log_alpha - by_log_alpha.sum(-1, keepdims=True) * alphas / total
    by_moved = np.concatenate([(share - prior.weights)[..., None], by_odds[..., :2]], -1)
    by_hints = np.einsum("acp,ah->cph", by_moved, hints).reshape(len(cuts), -1)
    gradient = np.column_stack([by_moved.sum(0), by_log_alpha.sum((0, 2)), by_hints])
    away = (cuts - START) / LEEWAY
    return float(np.square(away).sum() / 2 - np.logaddexp.reduce(joint, 1).sum()), away / LEEWAY - gradient


def fit_prior(usual: Floats, hints: Floats, outcomes: Floats) -> tuple[Prior, float]:
    """The prior under which the outcomes are likeliest, and its log posterior."""
    from scipy.optimize import minimize  # a scorer at rest has no use for it

    def flat_cost(steps: Floats) -> tuple[float, Floats]:
        value, gradient = cost(START + LEEWAY * steps.reshape(START.shape), usual, hints, outcomes)
        return value - first, (LEEWAY * gradient).ravel()

    first = cost(START, usual, hints, outcomes)[0]
    bounds, options = [(-6, 6)] * START.size, {"maxiter": 120, "ftol": 1e-6}
    best = minimize(
        flat_cost, np.zeros(START.size), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return Prior(START + LEEWAY * best.x.reshape(START.shape)), -(best.fun + first)
