"""A fitted recommender, and its file. Nothing in it names a customer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from consumers.recommend import packing
from consumers.recommend.articles import Article, Encoded, code, looks_of, tokens_of
from consumers.recommend.events import Array
from consumers.recommend.networks import Networks

NAME = "recommend"


@dataclass(frozen=True)
class Model:
    weights: Mapping[str, Array]
    """The networks', and `ids`: each fitted article's own vector, and `centre`: the mean embedding."""
    vocabulary: Mapping[str, int]
    articles: Encoded
    """As they were at the fit."""
    trends: Array
    """The rest of their vectors, from their popularity at the fit. The last row is a new article's."""
    revisions: Array
    """The code of each one's revision."""
    notes: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def networks(self) -> Networks:
        return Networks(self.weights)

    @property
    def report(self) -> dict[str, Any]:
        return {
            "articles": len(self.articles.ids),
            **{name: self.notes[name] for name in ("events", "customers", "simulated", "comparison")},
        }

    def encode(self, articles: Sequence[Article]) -> Encoded:
        """The article tower, for articles that are new or have changed."""
        looks = looks_of(articles, self.weights["centre"])
        rows = self.rows_of([article.article_id for article in articles])
        taste = self.networks.content(looks, tokens_of(articles, self.vocabulary))
        return Encoded(
            [article.article_id for article in articles],
            taste + self.weights["ids"][rows] * (rows >= 0)[:, None],
            looks.astype(np.float16),
            np.array([code(article.style_id) for article in articles], np.int64),
            np.array([code(article.kind) for article in articles], np.int64),
        )

    def rows_of(self, ids: Sequence[str]) -> Array:
        return np.array([self.articles.rows.get(article_id, -1) for article_id in ids], np.intp)

    def vectors(self, articles: Encoded) -> Array:
        """What candidates are searched by."""
        return np.hstack([articles.taste, self.trends[self.rows_of(articles.ids)]])

    def to_bytes(self) -> bytes:
        columns = {f"articles.{name}": column for name, column in self.articles.columns.items()}
        details = {"ids": self.articles.ids, "vocabulary": self.vocabulary, "notes": self.notes}
        return packing.pack(
            {**self.weights, **columns, "trends": self.trends, "revisions": self.revisions}, details
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays, details = packing.unpack(data)
        columns = (arrays.pop(f"articles.{name}") for name in ("taste", "look", "style", "kind"))
        articles = Encoded(details["ids"], *columns)
        trends, revisions = arrays.pop("trends"), arrays.pop("revisions")
        return cls(arrays, details["vocabulary"], articles, trends, revisions, details["notes"])
