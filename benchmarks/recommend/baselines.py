"""What the recommender has to beat: popularity, and `implicit`'s ALS and item-kNN, tuned on the validation period."""

import warnings
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.recommend.splits import Split

Lists = list[list[str]]


class Past:
    """A split's past as a matrix of customers by articles."""

    def __init__(self, split: Split) -> None:
        self.articles, self._article = np.unique(split.past["article_id"].to_numpy(), return_inverse=True)
        customers, self._customer = np.unique(split.past["customer_id"].to_numpy(), return_inverse=True)
        self.asked = np.searchsorted(customers, split.customers)
        age = pl.col("occurred_at").max() - pl.col("occurred_at")
        self.days = split.past.select(age.dt.total_days()).to_series().to_numpy()

    def matrix(self, weights: np.ndarray) -> csr_matrix:
        return csr_matrix((weights.astype(np.float32), (self._customer, self._article)))

    def counts(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._article, weights).astype(np.float32)

    def best(self, scores: np.ndarray) -> Lists:
        """Fifty for each customer, without what they have had."""
        scores = np.where(self.matrix(np.ones(len(self.days)))[self.asked].toarray() > 0, -np.inf, scores)
        best = np.argpartition(-scores, 50)[:, :50]
        order = np.take_along_axis(-scores, best, 1).argsort(1)
        return list(self.articles[np.take_along_axis(best, order, 1)].tolist())


def popularity(past: Past, days: int) -> Lists:
    return past.best(past.counts(past.days < days))


def als(past: Past, factors: int, regularization: float, alpha: float, half_life: int) -> Lists:
    """Confidence fades with an event's age, which matters more than any other setting."""
    matrix = past.matrix(0.5 ** (past.days / half_life))
    matrix.data = 1 + alpha * matrix.data
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, regularization, iterations=8, random_state=0, use_gpu=False)
        model.fit(matrix, show_progress=False)
    return past.best(model.user_factors[past.asked] @ model.item_factors.T)


def item_knn(past: Past, neighbours: int, power: float) -> Lists:
    """Scores are weighed by recent popularity, to a `power`: at 0 it is the plain method."""
    matrix, model = past.matrix(np.ones(len(past.days))), CosineRecommender(neighbours)
    with warnings.catch_warnings(action="ignore"):  # about a conversion that the library itself causes
        model.fit(matrix, show_progress=False)
    scores = (matrix[past.asked] @ model.similarity).toarray() + 1e-3
    return past.best(scores * past.counts(0.5 ** (past.days / 30)) ** power)


GRIDS: dict[str, tuple[Callable[..., Lists], Mapping[str, tuple[float, ...]]]] = {
    "90-day popularity": (popularity, {"days": (90,)}),
    "Popularity, tuned window": (popularity, {"days": (14, 30, 60, 90, 180, 365)}),
    "ALS, tuned": (
        als,
        {"factors": (4, 16), "regularization": (10, 30), "alpha": (5, 30), "half_life": (60, 120)},
    ),
    "Item-kNN, tuned": (item_knn, {"neighbours": (200, 2000), "power": (0, 1, 2)}),
}


def tuned_baselines(validation: Split, test: Split) -> dict[str, tuple[dict[str, Any], Lists]]:
    """Each one's best settings on the validation period, and its lists for the test."""
    tuning, testing, results = Past(validation), Past(test), {}
    for name, (method, grid) in GRIDS.items():
        options = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        recalls = [validation.recall(method(tuning, **each)) for each in options]
        best = options[int(np.argmax(recalls))]
        results[name] = best, method(testing, **best)
    return results
