"""SizeNet's teacher: from sales and size-related returns to base rates, labels and confidences."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from consumers.size.counts import Floats

# What a shop is taken to be like, with the weight of one article, so that a tiny one still has a base rate.
ASSUMED_SHARE = 0.08
# A category's own articles never outweigh the shop's by more, or a lone miscut article would be its own standard.
FEWEST_SHOP_ARTICLES = 4


class Lessons(NamedTuple):
    shop: Floats  # [2]: the usual shares of too small and too large
    categories: Floats  # [categories, 2]
    labels: (
        Floats  # [articles, 2]: the share's excess over its category's, in standard deviations of one answer
    )
    confidence: Floats  # [articles, 2]: how much of a label's variance is the article's, and not chance


def teach(outcomes: Floats, category: NDArray[np.intp], categories: int) -> Lessons:
    """Every article has a buyer. `category` is -1 where there is none."""
    buyers = outcomes.sum(1, keepdims=True)
    shares = outcomes[:, :2] / buyers
    confidence = np.minimum(buyers / 50, 1) * np.ones(2)
    for _ in range(3):
        shop = ((confidence * shares).sum(0) + ASSUMED_SHARE / 4) / (confidence.sum(0) + 1 / 4)
        noise = shop * (1 - shop) / buyers
        spread = np.average((shares - shop) ** 2 - noise, 0, confidence**2)
        spread = np.maximum(spread, (shop / 4) ** 2)
        confidence = spread / (spread + noise)

    known = category >= 0
    weight, total = np.zeros((2, categories, 2))
    np.add.at(weight, category[known], confidence[known])
    np.add.at(total, category[known], (confidence * (shares - shop))[known])
    by_category = np.zeros((0, 2))
    if categories:
        # How far categories differ, beyond what the luck of their articles explains.
        between = ((total**2 / weight).sum(0) - categories * spread) / weight.sum(0)
        shop_articles = np.maximum(spread / np.maximum(between, 1e-9), FEWEST_SHOP_ARTICLES)
        by_category = shop + total / (weight + shop_articles)
    usual = np.vstack([by_category, shop])[category]
    return Lessons(shop, by_category, (shares - usual) / np.sqrt(usual * (1 - usual)), confidence)
