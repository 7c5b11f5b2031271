"""Completing a look with garments of other kinds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np

from consumers.recommend import packing
from consumers.recommend.alternatives import Styled, style_of, suits, varied
from consumers.recommend.articles import Article, code
from consumers.recommend.assortment import Assortment, Choice
from consumers.recommend.events import Array
from infra.attributes import category_of

NAME = "outfits"
# A kind that has nothing for this wearer among so many is passed over, and so are kinds past the first few.
LOOKED_AT, KINDS_TRIED_PER_PART = 1500, 4


@dataclass(frozen=True)
class Part:
    kind: str | None
    choices: list[Choice]


@dataclass(frozen=True)
class Stylist:
    arrays: dict[str, Array]
    """`matrix` and `spread` are [128, 128], `means` [kinds, 128], and `together` counts outfits by pair of kinds."""
    kinds: Sequence[tuple[str, Sequence[tuple[str, str]]]]
    """The commonest first, each with what finds it in a search."""
    companions: dict[str, list[tuple[str, str | None, int]]]
    """An article to those that it is bought with, their kinds, and how often."""
    report: dict[str, Any]

    def to_bytes(self) -> bytes:
        return packing.pack(
            self.arrays, {"kinds": self.kinds, "companions": self.companions, "report": self.report}
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays, details = packing.unpack(data)
        return cls(arrays, **details)

    def complete(self, shop: Assortment, article_ids: Sequence[str], parts: int, k: int) -> list[Part]:
        """Up to `k` choices for each of the kinds that most often go with these articles.

        A score is in standard deviations of the catalogue, and being bought together adds to it.
        """
        shop.check_known(article_ids)
        worn, places = shop.articles(article_ids), {name: place for place, (name, _) in enumerate(self.kinds)}
        taken = {article.kind for article in worn} - {None}
        bonuses: dict[str | None, dict[str, float]] = {}
        for key in dict.fromkeys(article_ids):
            for other, kind, times in self.companions.get(key, ()):
                if other not in article_ids and shop.is_available(other):
                    own = bonuses.setdefault(kind, {})
                    own[other] = own.get(other, 0) + math.log2(times)
        order: list[str | None] = sorted(bonuses, key=lambda kind: -sum(bonuses[kind].values()))
        query = None
        if worn and self.kinds:
            query = self._query(worn, places)
            together = self.arrays["together"][[places[kind] for kind in taken if kind in places]].sum(0)
            order += [self.kinds[place][0] for place in np.argsort(-together, kind="stable")]
        tried = [kind for kind in dict.fromkeys(order) if kind not in taken][: KINDS_TRIED_PER_PART * parts]
        found = (
            Part(kind, self._choices(shop, worn, query, places.get(kind or ""), bonuses.get(kind, {}), k))
            for kind in tried
        )
        return list(islice((part for part in found if part.choices), parts))

    def _query(self, worn: Sequence[Article], places: dict[str, int]) -> Array:
        means = self.arrays["means"]
        usual = [means[places[each.kind]] if each.kind in places else means.mean(0) for each in worn]
        query = (np.array([each.embedding for each in worn]) - usual).sum(0) @ self.arrays["matrix"]
        return np.asarray(query / math.sqrt(query @ self.arrays["spread"] @ query + 1e-12) + 1e-9, np.float32)

    def _choices(
        self,
        shop: Assortment,
        worn: Sequence[Article],
        query: Array | None,
        place: int | None,
        bonuses: dict[str, float],
        k: int,
    ) -> list[Choice]:
        found: dict[str, Styled] = {key: (Choice(key, bonus), code(key)) for key, bonus in bonuses.items()}
        if query is not None and place is not None:
            (kind, conditions), usual = self.kinds[place], float(query @ self.arrays["means"][place])
            length = float(np.linalg.norm(query))
            for condition in conditions:
                hits = islice(shop.nearest(query / length, 2 * k, [condition]), LOOKED_AT)
                fitting = (hit for hit in hits if category_of(hit.attributes) == kind and suits(worn, hit))
                for hit in islice(fitting, 4 * k):
                    found[hit.article_id] = Choice(hit.article_id, hit.score * length - usual), style_of(hit)
            for article in shop.articles(list(bonuses)):
                score = float(query @ np.asarray(article.embedding)) - usual + bonuses[article.article_id]
                found[article.article_id] = Choice(article.article_id, score), style_of(article)
        return varied(sorted(found.values(), key=lambda each: -each[0].score), k)
