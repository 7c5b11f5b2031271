"""SizeNet's teacher: from sales and size-related returns to base rates, and to labels with a confidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from consumers.size.beliefs import Belief, chance_above, update
from consumers.size.counts import Floats
from consumers.size.flags import bars

# What a shop is taken to be like, and with the weight of how many articles, so that a tiny one has a base rate.
ASSUMED_SHARE, ASSUMED_ARTICLES = 0.08, 0.25
# The shop counts as at least so many articles of a category, or a lone miscut one would be its own standard.
FEWEST_SHOP_ARTICLES = 4


class BaseRates(NamedTuple):
    shop: Floats  # [2]: the usual shares of too small and too large
    categories: Floats  # [categories, 2]
    confidence: Floats  # [articles, 2]: how much of the spread of such shares is not chance


def base_rates(outcomes: Floats, category: NDArray[np.intp]) -> BaseRates:
    """Every article has a buyer. Categories are numbered from 0, and -1 is none. A best seller counts once."""
    buyers = outcomes.sum(1, keepdims=True)
    shares = outcomes[:, :2] / buyers
    confidence = np.minimum(buyers / 50, 1) * np.ones(2)
    for _ in range(3):
        weighted = (confidence * shares).sum(0) + ASSUMED_SHARE * ASSUMED_ARTICLES
        shop = weighted / (confidence.sum(0) + ASSUMED_ARTICLES)
        noise = shop * (1 - shop) / buyers
        spread = np.maximum(np.average((shares - shop) ** 2 - noise, 0, confidence**2), (shop / 4) ** 2)
        confidence = spread / (spread + noise)
    if not (known := category >= 0).any():
        return BaseRates(shop, np.zeros((0, 2)), confidence)

    weight, excess = np.zeros((2, category.max() + 1, 2))
    np.add.at(weight, category[known], confidence[known])
    np.add.at(excess, category[known], (confidence * (shares - shop))[known])
    # How far categories differ, beyond what the luck of their articles explains.
    between = ((excess**2 / weight).sum(0) - len(weight) * spread) / weight.sum(0)
    shop_articles = np.maximum(spread / np.maximum(between, 1e-9), FEWEST_SHOP_ARTICLES)
    return BaseRates(shop, shop + excess / (weight + shop_articles), confidence)


def labels(prior: Belief, outcomes: Floats, usual: Floats, confidence: Floats) -> Floats:
    """[articles, 2]: how far the returns have moved the chance of a size issue from the category's.

    Few buyers move it little, whatever the truth. Dividing by the confidence leaves a noisy label, which
    gets little weight, in place of one that would teach that the article is ordinary.
    """
    posterior, bar = update(prior, outcomes), bars(usual)
    moved = [
        chance_above(posterior, side, bar[:, side]) - chance_above(prior, side, bar[:, side])
        for side in (0, 1)
    ]
    return np.column_stack(moved) / confidence
