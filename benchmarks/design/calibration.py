"""Whether the proposals' intervals hold the truth, on simulated feedback."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from benchmarks.design.guided import in_market_terms, population_of
from benchmarks.design.market import SEGMENTS, History, Market
from consumers.design.evolution import Generation
from consumers.design.rules import Rules

PROPOSALS = 10


def coverage(seeds: Iterable[int], noise: bool) -> tuple[float, float, float]:
    """The share of proposals whose interval holds the truth, the share that is said to beat the category
    for sure, and the mean error of the expected share.

    Each seed has 30 to 300 articles, with 2 to 100 ratings for each segment.
    """
    outcomes = []
    for seed in seeds:
        market, chance = Market("small", seed), np.random.default_rng(seed)
        count, flat = int(30 * 10 ** chance.random()), chance.uniform(0.2, 0.8)
        designs = chance.integers(market.sizes, size=(count, len(market.sizes)))
        ratings = chance.integers(2, 101, (count, 1))
        liking = np.full((count, SEGMENTS), flat) if noise else market.liking(designs, 0)
        history = History(designs, np.sort(chance.integers(4, size=count)), chance.binomial(ratings, liking))
        generation = Generation(population_of(history, ratings), Rules(), chance)
        children = [child.chromosome for child in islice(generation.children(), PROPOSALS)]
        truth = flat if noise else market.liking(in_market_terms(generation, children), 0)[:, 0]
        mean, low, high = generation.taste.expect(np.array(children))
        outcomes.append([(low <= truth) & (truth <= high), low > generation.baseline, mean - truth])
    covered, confident, error = np.hstack(outcomes).mean(axis=1)
    return covered, confident, error
