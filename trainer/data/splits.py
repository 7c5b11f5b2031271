"""Which records are one article, and which articles are held out. No seed has a say."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable
from enum import IntEnum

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

    def add(self, style: str, eans: Iterable[str]) -> None:
        # A 12-digit UPC is an EAN without its leading zero. "0" and "n/a" are no codes at all.
        for ean in {ean.lstrip("0") for ean in eans if any(digit in ean for digit in "123456789")}:
            self._by_ean[ean].append(len(self._styles))
        self._styles.append(style)

    def articles(self) -> Indices:
        """Each record's article."""
        return self._components(self._ean_groups())

    def styles(self) -> tuple[Indices, NDArray[np.float64]]:
        """Each record's style, and each style's position. Styles that an EAN joins count as the first by name."""
        by_name: dict[Hashable, list[int]] = defaultdict(list)
        for record, name in enumerate(self._styles):
            by_name[name].append(record)
        styles = self._components([*self._ean_groups(), *by_name.values()])
        names: dict[int, str] = {}
        for style, name in zip(styles.tolist(), self._styles, strict=True):
            names[style] = min(name, names.get(style, name))
        return styles, np.array([style_position(names[style]) for style in range(len(names))])

    def _ean_groups(self) -> list[list[int]]:
        return [records for records in self._by_ean.values() if len(records) <= RECORDS_PER_EAN]

    def _components(self, groups: list[list[int]]) -> Indices:
        links = np.array([(group[0], other) for group in groups for other in group[1:]], int).reshape(-1, 2)
        graph = coo_array((np.ones(len(links)), links.T), shape=(len(self._styles),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1], np.intp)
