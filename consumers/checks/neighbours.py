"""The checker's own index of vectors, since asking Milvus would hold up people's searches."""

import math
from collections.abc import Sequence
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from schemas.records import DIMENSIONS

Vectors = NDArray[np.float32]

# Up to this many vectors a search is exact. Past it they are sorted into cells, again at each fourfold growth.
EXACT_UP_TO = 4096
GROWTH = 4
PROBED_CELLS = 32
SAMPLES_PER_CELL = 48


class Neighbours:
    """A search reads about 32 √n of the n vectors, which take 256 bytes each."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._ids: list[str] = []
        self._index = _cells(np.zeros((1, DIMENSIONS), np.float32))
        self._capacity = EXACT_UP_TO

    def __len__(self) -> int:
        return len(self._numbers)

    def ids(self) -> list[str]:
        return list(self._numbers)

    def put(self, article_ids: Sequence[str], vectors: Vectors) -> None:
        """No id may appear twice."""
        self.remove(article_ids)
        numbers = np.arange(len(self._ids), len(self._ids) + len(article_ids))
        self._numbers.update(zip(article_ids, numbers.tolist(), strict=True))
        self._ids.extend(article_ids)
        self._index.add_with_ids(vectors, numbers)
        if len(self._ids) > self._capacity:
            self._sort_into_cells()

    def remove(self, article_ids: Sequence[str]) -> None:
        numbers = [self._numbers.pop(article_id) for article_id in article_ids if article_id in self._numbers]
        if numbers:
            self._index.remove_ids(np.array(numbers))

    def nearest(self, vectors: Vectors, k: int, least: float) -> list[list[str]]:
        """For each vector, up to k articles with at least that cosine, best first."""
        cosines, numbers = self._index.search(vectors, k)
        return [
            [self._ids[number] for number in found[close].tolist()]
            for found, close in zip(numbers, cosines >= least, strict=True)
        ]

    def _sort_into_cells(self) -> None:
        """Also forgets the numbers of the vectors that were replaced or removed."""
        vectors = self._index.reconstruct_batch(np.array(list(self._numbers.values())))
        cells = math.isqrt(len(vectors))
        means = faiss.Kmeans(
            DIMENSIONS,
            cells,
            niter=8,
            spherical=True,
            min_points_per_centroid=1,
            max_points_per_centroid=SAMPLES_PER_CELL,
        )
        means.train(vectors)
        self._index = _cells(np.asarray(means.centroids))
        self._index.add_with_ids(vectors, np.arange(len(vectors)))
        self._ids = self.ids()
        self._numbers = {article_id: number for number, article_id in enumerate(self._ids)}
        self._capacity = max(GROWTH * len(vectors), EXACT_UP_TO)


def _cells(centres: Vectors) -> Any:
    chooser = faiss.IndexFlatIP(DIMENSIONS)
    chooser.add(centres)
    index = faiss.IndexIVFScalarQuantizer(
        chooser, DIMENSIONS, len(centres), faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT, False
    )
    index.is_trained, index.nprobe = True, PROBED_CELLS
    index.set_direct_map_type(faiss.DirectMap.Hashtable)  # type: ignore[attr-defined]
    return index
