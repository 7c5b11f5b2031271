"""Which records are one article, and which articles are held out. No seed has a say."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from enum import IntEnum
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Indices = NDArray[np.intp]

# Changing either would move styles that older versions trained on into the held-out sets.
TEST_SHARE = 0.15
VALIDATION_SHARE = 0.10
# A code on more records than this is a placeholder, and would join unrelated articles.
RECORDS_PER_EAN = 100


class Split(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


def style_position(style: str) -> float:
    """A number from 0 to 1 that depends on the name alone."""
    return int.from_bytes(hashlib.sha256(style.encode()).digest()[:8]) / 2**64


def split_at(positions: NDArray[np.float64]) -> Indices:
    held_out = np.where(positions < TEST_SHARE, Split.TEST, Split.VALIDATION)
    return np.where(positions < TEST_SHARE + VALIDATION_SHARE, held_out, Split.TRAIN)


class Joins:
    """Collects each record's keys, then numbers the articles and the styles."""

    def __init__(self) -> None:
        self._styles: list[str] = []
        self._by_ean: dict[str, list[int]] = defaultdict(list)
        self._by_id: dict[str, int] = {}
        self._decided: list[tuple[int, str, bool]] = []

    def add(
        self, article_id: str, style: str | None, eans: Iterable[str], is_same_as: Mapping[str, bool]
    ) -> None:
        self._by_id[article_id] = record = len(self._styles)
        self._styles.append(style or article_id)
        self._decided += [(record, other, is_same) for other, is_same in is_same_as.items()]
        # A 12-digit UPC is an EAN without its leading zero. "0" and "n/a" are no codes at all.
        for ean in {ean.lstrip("0") for ean in eans if any(digit in ean for digit in "123456789")}:
            self._by_ean[ean].append(record)

    def articles(self) -> Indices:
        """Each record's article."""
        return self._components(self._same())

    def styles(self) -> tuple[Indices, NDArray[np.float64]]:
        """Each record's style, and each style's position. Joined styles count as the first by name."""
        by_name: dict[Hashable, list[int]] = defaultdict(list)
        for record, name in enumerate(self._styles):
            by_name[name].append(record)
        styles = self._components([*self._same(), *by_name.values()])
        names: dict[int, str] = {}
        for style, name in zip(styles.tolist(), self._styles, strict=True):
            names[style] = min(name, names.get(style, name))
        return styles, np.array([style_position(names[style]) for style in range(len(names))])

    def _same(self) -> list[list[int]]:
        """Groups of records that are one article. An EAN on two that staff told apart is a wrong one."""
        different = set(self._pairs(is_same=False))
        return [
            *map(list, self._pairs(is_same=True)),
            *(
                records
                for records in self._by_ean.values()
                if len(records) <= RECORDS_PER_EAN and different.isdisjoint(permutations(records, 2))
            ),
        ]

    def _pairs(self, is_same: bool) -> Iterator[tuple[int, int]]:
        for record, other, verdict in self._decided:
            if verdict == is_same and other in self._by_id:
                yield record, self._by_id[other]

    def _components(self, groups: list[list[int]]) -> Indices:
        links = np.array([(group[0], other) for group in groups for other in group[1:]], int).reshape(-1, 2)
        graph = coo_array((np.ones(len(links)), links.T), shape=(len(self._styles),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1], np.intp)
