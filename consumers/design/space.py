"""Where a design that has no photo yet would lie in fashion space."""

import numpy as np
from scipy import sparse

from consumers.design.arrays import Floats, Ints

RIDGE = 2.0
MOOD_BOARD = 6


class Space:
    """A ridge regression from traits to the embeddings of one category's articles."""

    def __init__(self, traits: sparse.csr_array, vectors: Floats) -> None:
        self._vectors, self._middle, self._usual = vectors, vectors.mean(0), traits.mean(axis=0)
        gram = (traits.T @ traits).toarray() - len(vectors) * np.outer(self._usual, self._usual)
        self._moves = np.linalg.solve(gram + RIDGE * np.eye(len(gram)), traits.T @ (vectors - self._middle))

    def place(self, traits: sparse.csr_array) -> Floats:
        """From attributes alone."""
        return _unit(self._middle + traits @ self._moves - self._usual @ self._moves)

    def place_child(self, traits: Floats, parent_traits: Floats, parent_vectors: Floats) -> Floats:
        """Between its parents, which keeps the look that no attribute names, and moved by what differs."""
        return _unit(parent_vectors.mean(0) + (traits - parent_traits.mean(0)) @ self._moves)

    def nearest(self, place: Floats) -> tuple[Ints, float]:
        """The nearest articles, and the cosine distance to the first."""
        scores = self._vectors @ place
        rows = np.argsort(-scores, kind="stable")[:MOOD_BOARD]
        return rows, max(1 - float(scores[rows[0]]), 0)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
