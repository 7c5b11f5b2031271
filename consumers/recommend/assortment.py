"""What the shop can offer at the moment of one request."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from consumers.recommend.articles import Article, Encoded, code
from consumers.recommend.events import Array
from consumers.recommend.feedback import Demand, Stock
from consumers.recommend.model import Model
from consumers.recommend.scoring import Scorer
from consumers.recommend.withdrawals import Revisions
from infra.errors import FashionDNAError, NotFoundError

DEEPEST_SEARCH = 16_384  # Milvus gives no more
IDS_AT_ONCE = 2000


class Card(Protocol):
    article_id: str
    title: str | None
    style_id: str | None
    price: float | None
    attributes: dict[str, list[str]]


class Hit(Card, Protocol):
    score: float


class Space(Protocol):
    """The searchable articles of one model version."""

    def cards(self, article_ids: Sequence[str]) -> Mapping[str, Card]: ...

    def vectors(self, article_ids: Sequence[str]) -> Mapping[str, Array]: ...

    def nearest(
        self, vectors: Array, k: int, conditions: Sequence[tuple[str, str]]
    ) -> Sequence[Sequence[Hit]]: ...


class Choice(NamedTuple):
    article_id: str
    score: float


def best_first(ids: Iterable[str], scores: Iterable[float]) -> list[Choice]:
    """Equal scores keep their order."""
    return sorted(map(Choice, ids, map(float, scores)), key=lambda choice: -choice.score)


def not_fitted() -> FashionDNAError:
    return FashionDNAError("nothing is fitted for this yet: run `fashiondna recommend fit`")


@dataclass(frozen=True)
class Assortment:
    demand: Demand
    stock: Stock
    revisions: Revisions
    open_space: Callable[[], Space]
    model: Model | None

    @cached_property
    def space(self) -> Space:
        return self.open_space()

    def is_available(self, article_id: str) -> bool:
        return not self.revisions.is_withdrawn(article_id) and not self.stock.is_out(article_id)

    def is_known(self, article_id: str) -> bool:
        """Onboarded, withdrawn, or named by feedback or by the fit."""
        fitted = self.model.articles.rows if self.model else ()
        return any(
            article_id in each
            for each in (self.revisions, self.demand.events.articles, self.stock.levels, fitted)
        )

    def check_known(self, article_ids: Iterable[str]) -> None:
        if unknown := [key for key in article_ids if not self.is_known(key)]:
            more = f" and {len(unknown) - 3} more" if len(unknown) > 3 else ""
            named = ", ".join(map(repr, unknown[:3])) + more
            raise NotFoundError(f"unknown article {named}: neither onboarded nor named in any feedback")

    def articles(self, article_ids: Sequence[str]) -> list[Article]:
        """Those that have photos, and are not withdrawn."""
        wanted = [key for key in dict.fromkeys(article_ids) if not self.revisions.is_withdrawn(key)]
        found = []
        for start in range(0, len(wanted), IDS_AT_ONCE):
            ids = wanted[start : start + IDS_AT_ONCE]
            vectors = self.space.vectors(ids)
            found += [
                Article(key, vectors[key], card.attributes, card.style_id, card.price)
                for key, card in self.space.cards(ids).items()
                if key in vectors
            ]
        return found

    def nearest(
        self, vector: Array, wanted: int, conditions: Sequence[tuple[str, str]] = ()
    ) -> Iterator[Hit]:
        """Available articles, best first. It searches deeper for as long as more are taken."""
        given, limit = set(), 4 * wanted + 16
        while True:
            limit = min(limit, DEEPEST_SEARCH)
            (hits,) = self.space.nearest(vector[None], limit, conditions)
            yield from (
                hit for hit in hits if hit.article_id not in given and self.is_available(hit.article_id)
            )
            if len(hits) < limit or limit == DEEPEST_SEARCH:
                return
            given, limit = {hit.article_id for hit in hits}, 6 * limit

    @cached_property
    def scorer(self) -> Scorer:
        if not (model := self.model) or not len(self.demand.events):
            raise not_fitted()

        def encoded(ids: Sequence[str]) -> Encoded:
            """An article that is new or has changed since the fit goes through the tower now."""
            rows = model.rows_of(ids)
            changed = [
                key
                for key, row, fitted in zip(ids, rows.tolist(), model.revisions[rows].tolist(), strict=True)
                if row < 0 or ((revision := self.revisions.get(key)) and code(revision) != fitted)
            ]
            fresh = {key: Article(key) for key, row in zip(ids, rows, strict=True) if row < 0}
            fresh |= {article.article_id: article for article in self.articles(changed)}
            return model.articles.take(ids, model.encode(list(fresh.values())))

        return Scorer(model, self.demand.events, self.demand.popularity, encoded)
