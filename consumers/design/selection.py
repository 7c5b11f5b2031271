"""Selection: how fit each article is, and which become parents."""

import numpy as np
from scipy.special import betaincinv

from consumers.design.arrays import Floats, Ints
from consumers.design.operators import roulette_order

PRIOR_TRIALS = 10
CANDIDATES_PER_PLACE = 3
# A twin of a parent loses this much of the candidates' range of fitness.
LIKENESS_COST = 1.0
# As a share of the usual distance between candidates: any further apart, and two are not alike at all.
ALIKE = 0.5


def fitness(positive: Floats, trials: Floats) -> Floats:
    """f(T, C), shrunk: the share of positive feedback that an article has at least, with 95% probability.

    The posterior mean would not do, since 1 of 1 beats 90 of 100 in a category that averages over 90%.
    """
    usual = (positive.sum() + 1) / (trials.sum() + 2)
    shape = PRIOR_TRIALS * usual + positive, PRIOR_TRIALS * (1 - usual) + trials - positive
    return np.asarray(betaincinv(*shape, 0.05))


def select_parents(
    scores: Floats, vectors: Floats, count: int, roulette: bool, chance: np.random.Generator
) -> Ints:
    """The top N, or N from the wheel, passing over those that look like a parent already taken."""
    order = roulette_order(scores, chance) if roulette else np.argsort(-scores, kind="stable")
    order = order[: CANDIDATES_PER_PLACE * count]
    if len(order) <= count:
        return order
    merit = -np.arange(len(order), dtype=float) if roulette else scores[order]
    merit = (merit - merit.min()) / (np.ptp(merit) or 1)
    distances = 1 - vectors[order] @ vectors[order].T
    likeness = (1 - distances / max(ALIKE * distances.mean(), 1e-6)).clip(0, 1)
    taken = [0]
    while len(taken) < count:
        value = merit - LIKENESS_COST * likeness[taken].max(0)
        value[taken] = -np.inf
        taken.append(int(value.argmax()))
    return order[taken]
