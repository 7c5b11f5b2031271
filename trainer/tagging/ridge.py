"""Kernel ridge regression on a bounded number of landmarks (the Nyström method)."""

import numpy as np
from scipy.linalg import solve

from pipeline.model.folder import Floats
from trainer.data.labels import Sparse

PENALTY = 0.05
# Two landmarks may be the same photo, which would leave the equations without a single solution.
JITTER = 1e-4
# Regression shrinks a rare label's scores more than a common one's. This power of its count offsets that.
RARITY = 0.1


class Ridge:
    """Minimises |KW - Y|² + PENALTY · WᵀMW, where K is the articles' likeness to the landmarks, and M their own.

    It keeps only sums, so its memory does not grow with the number of articles.
    """

    def __init__(self, mutual: Floats, labels: int) -> None:
        self._gram = PENALTY * mutual.astype(np.float64) + JITTER * np.eye(len(mutual))
        self._products = np.zeros((labels, len(mutual)))
        self._counts = np.ones(labels)

    def add(self, likenesses: Floats, given: Sparse) -> None:
        """[articles, landmarks] and [articles, labels]"""
        exact = likenesses.astype(np.float64)
        self._gram += exact.T @ exact
        self._products += given.T @ exact
        self._counts += given.sum(0)

    def weights(self) -> Floats:
        """[labels, landmarks]"""
        weights = solve(self._gram, self._products.T, assume_a="pos") / self._counts**RARITY
        return np.asarray(weights.T, np.float32)
