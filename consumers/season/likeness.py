"""How alike articles are, by their photos and by the words of their attributes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from consumers.season.curves import TINY, Floats

Attributes = Mapping[str, Sequence[str]]

LANDMARKS = 512
VOCABULARY = 512
LONGEST_VALUE = 60  # anything longer is prose


@lru_cache(maxsize=20_000)
def _terms(name: str, value: str) -> frozenset[str]:
    """The value and its parts, so that a new `SS26` is known to be like `SS25`."""
    name, value = name.casefold(), value.casefold()
    return frozenset([f"{name}={value}", *(f"{name}~{part}" for part in re.findall(r"[^\W\d]+|\d+", value))])


def terms(attributes: Attributes) -> set[str]:
    return {
        term
        for name, values in attributes.items()
        for value in values
        if len(value) <= LONGEST_VALUE
        for term in _terms(name, value)
    }


def _described(
    vectors: NDArray[np.float32], attributes: Sequence[Attributes], words: Sequence[str]
) -> Floats:
    columns = {word: column for column, word in enumerate(words)}
    has = np.zeros((len(vectors), len(words)))
    for row, each in enumerate(attributes):
        has[row, [columns[term] for term in terms(each) if term in columns]] = 1
    return np.hstack([vectors, has])


@dataclass(frozen=True)
class Likeness:
    """Places an article by its likeness to landmarks, which are some of the articles that had demand."""

    words: list[str]
    centre: Floats  # [128 + words]
    landmarks: Floats  # [landmarks, 128 + words], centred

    @classmethod
    def among(cls, vectors: NDArray[np.float32], attributes: Sequence[Attributes]) -> Self:
        counts = Counter(term for each in attributes for term in sorted(terms(each)))
        words = [word for word, count in counts.most_common() if 1 < count < len(vectors)][:VOCABULARY]
        described = _described(vectors, attributes, words)
        chosen = np.sort(np.random.default_rng(0).permutation(len(vectors))[:LANDMARKS])
        return cls(words, described.mean(0), described[chosen] - described.mean(0))

    @cached_property
    def _parts(self) -> list[tuple[slice, Floats]]:
        split = len(self.centre) - len(self.words)
        parts = [(part, self.landmarks[:, part]) for part in (slice(split), slice(split, None))]
        return [(part, marks.T / (np.square(marks).sum(1).mean() + TINY)) for part, marks in parts]

    def compare(self, vectors: NDArray[np.float32], attributes: Sequence[Attributes]) -> Floats:
        """[2, articles, landmarks]: by photos and by words. About 1 for the same, and 0 for the unrelated."""
        return self._compared(_described(vectors, attributes, self.words) - self.centre)

    def between_landmarks(self) -> Floats:
        return self._compared(self.landmarks)

    def _compared(self, described: Floats) -> Floats:
        return np.stack([described[:, part] @ marks for part, marks in self._parts])


def kernel(compared: Floats, photo_share: float) -> Floats:
    """The square lets traits matter together: linen may mean summer in a shirt and nothing in a blazer."""
    likeness: Floats = photo_share * compared[0] + (1 - photo_share) * compared[1]
    return likeness + 2 * likeness * likeness
