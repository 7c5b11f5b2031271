"""Attribute labels as sparse matrices, and which of them are known for an article."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.data.splits import Indices

# A label on one style can only be memorised. This also leaves out free text and codes.
STYLES_PER_LABEL = 2
MOST_LABELS = 50_000

Sparse = Any  # scipy's csr_array, of booleans
Mask = NDArray[np.bool_]


def folded(text: str) -> str:
    """Sources that differ only in case or spacing mean the same label."""
    return " ".join(text.casefold().split())


def incidence(rows: Any, columns: Any, shape: tuple[int, int]) -> Sparse:
    places = np.asarray(rows, np.intp), np.asarray(columns, np.intp)
    return csr_array((np.ones(len(places[0]), bool), places), shape=shape)


@dataclass(frozen=True)
class Labels:
    attributes: list[str]
    values: list[str]
    """Each label, in its most common spelling. An attribute's labels are side by side."""
    attribute_of: Indices
    given: Sparse
    """[articles, labels]"""
    main: Sparse
    """[articles, labels]: only the first value of each attribute."""
    stated: Sparse
    """[articles, sources × attributes]: that source says something about that attribute of the article."""
    vocabularies: Sparse
    """[sources, labels]: the source gives the label to some article."""

    def known(self, articles: Indices) -> Mask:
        """[articles, labels]. A missing label is false only where a source that uses it chose others."""
        return np.asarray((self.stated[articles] @ self._covered).toarray(), bool)

    @cached_property
    def _covered(self) -> Sparse:
        """[sources × attributes, labels]"""
        sources, labels = self.vocabularies.nonzero()
        rows = sources * len(self.attributes) + self.attribute_of[labels]
        return incidence(rows, labels, (self.stated.shape[1], len(self.values)))

    def of_attribute(self, attribute: int) -> slice:
        return slice(*np.searchsorted(self.attribute_of, [attribute, attribute + 1]).tolist())

    def stated_by_source(self, attribute: int) -> Sparse:
        """[articles, sources]"""
        return self.stated[:, attribute :: len(self.attributes)]

    def learnable(self, articles: Indices, styles: Indices) -> "Labels":
        """Only the labels that enough styles among `articles` have."""
        by_style = incidence(styles[articles], articles, (int(styles.max()) + 1, len(styles))) @ self.given
        counts = np.asarray(by_style.sum(0))
        commonest = np.argsort(-counts, kind="stable")[:MOST_LABELS]
        kept = np.sort(commonest[counts[commonest] >= STYLES_PER_LABEL])
        return Labels(
            self.attributes,
            [self.values[label] for label in kept],
            self.attribute_of[kept],
            self.given[:, kept],
            self.main[:, kept],
            self.stated,
            self.vocabularies[:, kept],
        )


class LabelCollector:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], int] = {}
        self._spellings: dict[int | str, Counter[str]] = defaultdict(Counter)
        self._rows = array("i")  # record, label, place in the record's list

    def add(self, record: int, attributes: Mapping[str, Sequence[str]]) -> None:
        for name, values in attributes.items():
            for place, value in enumerate(filter(str.strip, values)):
                label = self._numbers.setdefault((folded(name), folded(value)), len(self._numbers))
                self._spellings[label][value] += 1
                self._spellings[folded(name)][name] += 1
                self._rows.extend((record, label, place))

    def finish(self, article_of: Indices, source_of: Indices, source_count: int) -> Labels:
        """Takes each record's article and source."""
        keys = sorted(self._numbers)
        names = {name: number for number, name in enumerate(dict.fromkeys(name for name, _ in keys))}
        attribute_of = np.array([names[name] for name, _ in keys], np.intp)
        records, labels, places = np.asarray(self._rows).reshape(-1, 3).T
        labels = np.argsort([self._numbers[key] for key in keys])[labels]
        articles, sources = article_of[records], source_of[records]
        shape = int(article_of.max()) + 1, len(keys)
        return Labels(
            attributes=[self._spelling(name) for name in names],
            values=[self._spelling(self._numbers[key]) for key in keys],
            attribute_of=attribute_of,
            given=incidence(articles, labels, shape),
            main=incidence(articles[places == 0], labels[places == 0], shape),
            stated=incidence(
                articles, sources * len(names) + attribute_of[labels], (shape[0], source_count * len(names))
            ),
            vocabularies=incidence(sources, labels, (source_count, len(keys))),
        )

    def _spelling(self, key: int | str) -> str:
        return self._spellings[key].most_common(1)[0][0]
