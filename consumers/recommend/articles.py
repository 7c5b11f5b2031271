"""Articles as the article tower takes them, and as it leaves them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b

import numpy as np

from consumers.recommend.events import Array
from infra.attributes import CATEGORY, category_of, values_of
from schemas.records import DIMENSIONS

MOST_TOKENS, TOKENS_PER_ARTICLE = 5000, 16


@dataclass(slots=True)
class Article:
    """One that only feedback names has just its id."""

    article_id: str
    embedding: Array | Sequence[float] | None = None
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    style_id: str | None = None
    price: float | None = None
    revision: str | None = None

    @property
    def kind(self) -> str | None:
        return category_of(self.attributes)

    def kind_conditions(self) -> list[tuple[str, str]]:
        """What finds its kind in a search, under the name that this shop uses."""
        kinds = values_of(self.attributes, CATEGORY)
        return [(name, kinds[0]) for name, values in self.attributes.items() if kinds and values is kinds][:1]

    def tokens(self) -> set[str]:
        tokens = {
            f"{name}={value}".casefold() for name, values in self.attributes.items() for value in values
        }
        return tokens | {f"price step {round(2 * math.log2(self.price))}"} if self.price else tokens


def code(text: str | None) -> int:
    """Equal texts have equal codes, and no text has 0."""
    return int.from_bytes(blake2b(text.casefold().encode(), digest_size=7).digest()) + 1 if text else 0


def vocabulary_of(articles: Iterable[Article]) -> dict[str, int]:
    """Numbered from 1. A value that only one article has says no more than its id."""
    counts = Counter(token for article in articles for token in sorted(article.tokens()))
    shared = [token for token, count in counts.most_common(MOST_TOKENS) if count > 1]
    return {token: number for number, token in enumerate(shared, 1)}


def tokens_of(articles: Sequence[Article], vocabulary: Mapping[str, int]) -> Array:
    """[articles, tokens], the commonest first, padded with 0."""
    lists = [
        sorted(vocabulary[token] for token in article.tokens() if token in vocabulary)[:TOKENS_PER_ARTICLE]
        for article in articles
    ]
    tokens = np.zeros((len(lists), max([1, *map(len, lists)])), np.int64)
    for row, numbers in zip(tokens, lists, strict=True):
        row[: len(numbers)] = numbers
    return tokens


def looks_of(articles: Sequence[Article], centre: Array) -> Array:
    """[articles, 128], less what the whole catalogue has in common, and 0 without a photo."""
    looks = np.zeros((len(articles), DIMENSIONS), np.float32)
    for row, article in zip(looks, articles, strict=True):
        if article.embedding is not None:
            row[:] = article.embedding - centre
    return looks


@dataclass(frozen=True)
class Encoded:
    """A row an article."""

    ids: Sequence[str]
    taste: Array
    look: Array
    style: Array
    kind: Array

    @cached_property
    def rows(self) -> dict[str, int]:
        return {article_id: row for row, article_id in enumerate(self.ids)}

    @property
    def columns(self) -> dict[str, Array]:
        return {"taste": self.taste, "look": self.look, "style": self.style, "kind": self.kind}

    def take(self, ids: Sequence[str], fresh: "Encoded") -> "Encoded":
        """These articles in order, each from `fresh` if it is there."""
        own, new = (np.array([each.rows.get(key, -1) for key in ids], np.intp) for each in (self, fresh))
        columns = {name: column[own] for name, column in self.columns.items()}
        for name, column in fresh.columns.items():
            columns[name][new >= 0] = column[new[new >= 0]]
        return Encoded(ids, **columns)
