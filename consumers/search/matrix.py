"""Vectors in memory, searched exactly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from consumers.search.space import Vectors
from schemas.records import DIMENSIONS


class Matrix:
    """Rows are numbered by the caller, and some may be empty."""

    def __init__(self) -> None:
        self._vectors = np.zeros((1024, DIMENSIONS), np.float32)
        self._penalty = np.full(1024, -np.inf, np.float32)  # zero where a row is filled
        self._length = 0

    def put(self, rows: Sequence[int], vectors: Vectors) -> None:
        self._length = max(self._length, max(rows, default=-1) + 1)
        if self._length > len(self._vectors):
            more = self._length * 3 // 2 - len(self._vectors)
            self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
            self._penalty = np.pad(self._penalty, (0, more), constant_values=-np.inf)
        self._vectors[rows], self._penalty[rows] = vectors, 0

    def clear(self, rows: Sequence[int]) -> None:
        self._penalty[rows] = -np.inf

    def empty_rows(self, count: int) -> list[int]:
        """The lowest, so that memory and a search's time follow the catalogue's size and not its turnover."""
        gaps: list[int] = np.flatnonzero(self._penalty[: self._length])[:count].tolist()
        return [*gaps, *range(self._length, self._length + count - len(gaps))]

    def nearest(self, query: Vectors, k: int, among: NDArray[np.int64] | None) -> dict[int, float]:
        """Rows to their scores, best first. Equal scores keep the rows' order, so that pages never overlap."""
        # Not BLAS: its threads would spin on the cores that the worker needs.
        scores = np.einsum("ij,j->i", self._vectors[: self._length], query) + self._penalty[: self._length]
        rows = np.arange(self._length) if among is None else among
        scores = scores[rows]
        cut = np.partition(scores, -k)[-k] if k < len(scores) else -np.inf
        kept = np.flatnonzero((scores >= cut) & (scores > -np.inf))
        best = kept[np.lexsort((rows[kept], -scores[kept]))[:k]]
        return dict(zip(rows[best].tolist(), scores[best].clip(-1, 1).tolist(), strict=True))
