"""Running the networks for customers, with popularity and articles as they are now."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from consumers.recommend.articles import Encoded
from consumers.recommend.events import Array, Events
from consumers.recommend.histories import Histories, histories_now, with_views
from consumers.recommend.model import Model
from consumers.recommend.networks import Seen
from consumers.recommend.popularity import Popularity

# Bounds the ranker's memory: customers times candidates in one pass.
PAIRS_AT_ONCE = 8192
CUSTOMERS_AT_ONCE = 4000


def pick(articles: Seen, rows: Array) -> Seen:
    return Seen(*(column[rows] for column in articles))


@dataclass(frozen=True)
class Customers:
    past: Histories
    """Its `article` holds rows of `articles`."""
    articles: Seen
    vectors: Array

    def part(self, rows: slice | Array) -> "Customers":
        past = Histories(*(column[rows] for column in self.past))
        return Customers(past, self.articles, self.vectors[rows])


@dataclass(frozen=True)
class Scorer:
    model: Model
    events: Events
    popularity: Popularity
    encoded: Callable[[Sequence[str]], Encoded] = field(repr=False)
    """Gives any articles, in order."""

    def seen(self, ids: Sequence[str]) -> Seen:
        articles = self.encoded(ids)
        numbers = np.array([self.events.articles.get(article_id, -1) for article_id in ids], np.int64)
        looks, signals = articles.look.astype(np.float32), self.popularity.expected.signals(numbers)
        return Seen(numbers, articles.taste, signals, looks, articles.style, articles.kind)

    def vectors(self, ids: Sequence[str]) -> Array:
        seen = self.seen(ids)
        return np.asarray(self.model.networks.article(seen.taste, seen.signals))

    def customers(self, numbers: Array, clicks: Sequence[str] = ()) -> Customers:
        """The customer tower. `clicks` follow each one's history; customer -1 has nothing else."""
        past = histories_now(self.events, numbers)
        used, rows = np.unique(past.article, return_inverse=True)
        ids = [self.events.article_ids[number] for number in used]
        past = past._replace(article=rows.reshape(past.article.shape))
        if clicks:
            past = with_views(past, range(len(ids), len(ids) + len(clicks)))
        articles = self.seen([*ids, *clicks])
        return Customers(past, articles, self.model.networks.customer(past, articles.taste[past.article]))

    def every_customer(self) -> Iterator[tuple[Array, Array]]:
        """Numbers and vectors, some at a time. Each article is encoded once, and not for each group that had it."""
        taste, count = self.encoded(self.events.article_ids).taste, len(self.events.customers)
        for start in range(0, count, CUSTOMERS_AT_ONCE):
            numbers = np.arange(start, min(start + CUSTOMERS_AT_ONCE, count))
            past = histories_now(self.events, numbers)
            yield numbers, self.model.networks.customer(past, taste[past.article])

    def scores(self, customers: Customers, candidates: Sequence[Sequence[str]]) -> list[tuple[Array, Array]]:
        """For each customer's candidates, the towers' scores and the ranker's. Both are log odds."""
        numbers: dict[str, int] = {}
        rows = np.zeros((len(candidates), max([1, *map(len, candidates)])), np.intp)
        for row, ids in zip(rows, candidates, strict=True):
            row[: len(ids)] = [numbers.setdefault(article_id, len(numbers)) for article_id in ids]
        articles, networks = self.seen(list(numbers) or [""]), self.model.networks
        towers, corrections = np.empty(rows.shape), np.empty(rows.shape)
        step = max(PAIRS_AT_ONCE // rows.shape[1], 1)
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            few, offered = customers.part(part), pick(articles, rows[part])
            towers[part] = (networks.article(offered.taste, offered.signals) @ few.vectors[..., None])[..., 0]
            corrections[part] = networks.correction(
                few.past, few.vectors, pick(few.articles, few.past.article), offered
            )
        return [
            (towers[row, : len(ids)], (towers[row] + corrections[row])[: len(ids)])
            for row, ids in enumerate(candidates)
        ]
