"""Two simulated segments, each of which dislikes what the other likes."""

from collections.abc import Iterable

import numpy as np

from benchmarks.design.guided import guided
from benchmarks.design.market import RATINGS, History, Market

ARTICLES, PROPOSALS = 100, 10


def opposition(seeds: Iterable[int]) -> tuple[float, float]:
    """The share of proposals that their own segment likes more than its average article, and so the other
    segment less; and the share of genes in which the two best proposals differ."""
    outcomes = []
    for seed in seeds:
        market, chance = Market("small", seed), np.random.default_rng(seed)
        designs = chance.integers(market.sizes, size=(ARTICLES, len(market.sizes)))
        liking = market.liking(designs, 0)[:, 0]
        positive = np.asarray(chance.binomial(RATINGS, np.c_[liking, 1 - liking]))
        first, second = (
            guided(History(designs, np.zeros(ARTICLES, int), positive[:, order]), PROPOSALS, chance)
            for order in ([0, 1], [1, 0])
        )
        above = [market.liking(each, 0)[:, 0] > liking.mean() for each in (first, second)]
        outcomes.append([np.mean([*above[0], *~above[1]]), np.mean(first[0] != second[0])])
    own, differing = np.mean(outcomes, axis=0)
    return own, differing
