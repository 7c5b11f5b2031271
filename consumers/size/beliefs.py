"""What is believed of an article's three shares: too small, too large, and the rest.

A belief is a mixture of Dirichlet distributions, one for each way that a garment may be cut. It is
conjugate, so an update is exact for any number of buyers, and remarks of "too large" count against "too small".
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, gammaln

from consumers.size.counts import Floats


class Belief(NamedTuple):
    weights: Floats  # [articles, cuts], summing to 1
    alphas: Floats  # [articles, cuts, 3]

    def of(self, article: int) -> "Belief":
        return Belief(self.weights[article, None], self.alphas[article, None])


def softmax(logits: Floats) -> Floats:
    odds: Floats = np.exp(logits - logits.max(-1, keepdims=True))
    odds /= odds.sum(-1, keepdims=True)
    return odds


def log_joint(prior: Belief, outcomes: Floats) -> Floats:
    """[articles, cuts]: log P(cut, outcomes), less a term that depends on the [articles, 3] outcomes alone."""
    before, after = prior.alphas, prior.alphas + outcomes[:, None]
    log_beta = (
        gammaln(after).sum(-1) - gammaln(after.sum(-1)) - gammaln(before).sum(-1) + gammaln(before.sum(-1))
    )
    joint: Floats = np.log(prior.weights + 1e-300) + log_beta
    return joint


def update(prior: Belief, outcomes: Floats) -> Belief:
    """One article's prior may be given with many rows of outcomes."""
    return Belief(softmax(log_joint(prior, outcomes)), prior.alphas + outcomes[:, None])


def expected_shares(belief: Belief) -> Floats:
    """[articles, 2]"""
    means = belief.alphas[..., :2] / belief.alphas.sum(-1, keepdims=True)
    shares: Floats = (belief.weights[..., None] * means).sum(1)
    return shares


def chance_above(belief: Belief, side: int, bar: Floats) -> Floats:
    """[articles]: P(share > bar), for too small (side 0) or too large (side 1)."""
    said = belief.alphas[..., side]
    below = betainc(said, belief.alphas.sum(-1) - said, bar[..., None])
    chance: Floats = (1 - (belief.weights * below).sum(-1)).clip(0, 1)
    return chance
