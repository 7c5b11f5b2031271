"""What to show a customer or a visitor: candidates from the towers, in the ranker's order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from consumers.recommend.assortment import DEEPEST_SEARCH, Assortment, Choice, best_first
from consumers.recommend.evaluation import CANDIDATES
from consumers.recommend.events import Array

# Milvus knows popularity as of the fit, so what is popular now is a candidate too.
POPULAR_CANDIDATES = 30
HITS_AT_ONCE = 20_000

Basis = Literal["history", "popular"]
Search = Callable[[Array, int], list[list[str]]]  # customers' vectors and a limit, to ids


@dataclass(frozen=True)
class Recommender:
    shop: Assortment
    search: Search

    def number(self, customer_id: str | None) -> int:
        return self.shop.demand.events.customers.get(customer_id or "", -1)

    def basis(self, customer_id: str | None, clicks: Sequence[str] = ()) -> Basis:
        can_score = self.shop.model and len(self.shop.demand.events)
        return "history" if can_score and (clicks or self.number(customer_id) >= 0) else "popular"

    def passed_over(self, customer_id: str | None, clicks: Sequence[str] = ()) -> set[str]:
        return self.shop.demand.events.had(self.number(customer_id)) | set(clicks)

    def recommend(
        self, customer_ids: Sequence[str | None], k: int, clicks: Sequence[str] = ()
    ) -> list[list[Choice]]:
        """Never what a customer has had, nor the `clicks`, which follow each one's history."""
        self.shop.check_known(clicks)
        distinct = list(dict.fromkeys(customer_ids))
        personal = [each for each in distinct if self.basis(each, clicks) == "history"]
        lists: dict[str | None, list[Choice]] = {}
        step = HITS_AT_ONCE // max(k, CANDIDATES)
        for start in range(0, len(personal), step):
            lists |= zip(few := personal[start : start + step], self._personal(few, k, clicks), strict=True)
        passed = {each: self.passed_over(each, clicks) for each in distinct if each not in lists}
        popular = list(islice(self._popular(), k + max(map(len, passed.values())))) if passed else []
        for each, unwanted in passed.items():
            lists[each] = [choice for choice in popular if choice.article_id not in unwanted][:k]
        return [lists[each] for each in customer_ids]

    def rank(
        self, article_ids: Sequence[str], customer_id: str | None, clicks: Sequence[str] = ()
    ) -> list[Choice]:
        """A list from elsewhere, without what is withdrawn or out of stock."""
        self.shop.check_known([*article_ids, *clicks])
        ids = list(filter(self.shop.is_available, dict.fromkeys(article_ids)))
        if self.basis(customer_id, clicks) == "popular":
            return best_first(ids, self._log_popularity(ids))
        customers = self.shop.scorer.customers(np.array([self.number(customer_id)]), clicks)
        return best_first(ids, self.shop.scorer.scores(customers, [ids])[0][1])

    def _log_popularity(self, ids: Sequence[str]) -> Array:
        demand = self.shop.demand
        numbers = np.array([demand.events.articles.get(key, -1) for key in ids], np.intp)
        return np.asarray(np.log(demand.popularity.counts[numbers, 0] + 1e-9))

    def _popular(self) -> Iterator[Choice]:
        """After the articles that anyone has wanted come the rest of the catalogue's."""
        demand, given = self.shop.demand, set()
        for number in demand.popularity.best_first:
            given.add(key := demand.events.article_ids[number])
            if self.shop.is_available(key):
                yield Choice(key, float(self._log_popularity([key])[0]))
        for key in list(self.shop.revisions):
            if key not in given and self.shop.is_available(key):
                yield Choice(key, float(self._log_popularity([key])[0]))

    def _personal(
        self, customer_ids: Sequence[str | None], k: int, clicks: Sequence[str]
    ) -> list[list[Choice]]:
        scorer, wanted = self.shop.scorer, max(k, CANDIDATES)
        customers = scorer.customers(np.array([self.number(each) for each in customer_ids]), clicks)
        passed = [self.passed_over(each, clicks) for each in customer_ids]
        found: list[list[str]] = [[] for _ in customer_ids]
        short, limit = list(range(len(found))), wanted + 8
        while short:
            asked, short = short, []
            step = max(HITS_AT_ONCE // limit, 1)
            for start in range(0, len(asked), step):
                rows = asked[start : start + step]
                for row, ids in zip(rows, self.search(customers.vectors[rows], limit), strict=True):
                    found[row] = [
                        key for key in ids if key not in passed[row] and self.shop.is_available(key)
                    ][:wanted]
                    if len(found[row]) < max(k, wanted // 2) and len(ids) == limit < DEEPEST_SEARCH:
                        short.append(row)
            limit = min(5 * limit, DEEPEST_SEARCH)

        popular = [
            choice.article_id
            for choice in islice(self._popular(), POPULAR_CANDIDATES + k - min(k, *map(len, found)))
        ]
        offered = [
            list(dict.fromkeys([*ids, *(key for key in popular if key not in unwanted)]))
            for ids, unwanted in zip(found, passed, strict=True)
        ]
        return [
            [Choice(ids[row], float(ranked[row])) for row in np.argsort(-ranked, kind="stable")[:k]]
            for ids, (_, ranked) in zip(offered, scorer.scores(customers, offered), strict=True)
        ]
