"""Coming season starts, with the week to order by, from the scores in the lake."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any

from infra.errors import FashionDNAError
from infra.settings import Settings
from infra.stores.lake import of_version, read_table, sql_text
from schemas import tables

SCORE_COLUMNS = (
    *("article_id", "category", "start", "start_margin", "peak", "end", "uncertainty", "basis"),
    *("second_start", "second_peak", "second_end"),
)

Score = Mapping[str, Any]


@dataclass(frozen=True)
class Start:
    """Dates are the Mondays of the weeks."""

    category: str | None
    start_week: int
    start_date: date
    order_by_week: int
    order_by_date: date
    overdue: bool


@dataclass(frozen=True)
class ArticleStart(Start):
    article_id: str
    title: str | None
    season: str  # main or second
    start_margin: int | None
    peak_week: int
    end_week: int
    uncertainty: float
    basis: str


@dataclass(frozen=True)
class CategoryStart(Start):
    articles: int


@dataclass(frozen=True)
class Outlook:
    today: date
    lead_weeks: int
    weeks: int

    def __post_init__(self) -> None:
        if not 1900 <= self.today.year < 9000:
            raise FashionDNAError(f"cannot plan from the year {self.today.year}")

    @cached_property
    def coming(self) -> dict[int, tuple[int, date, int, date, bool]]:
        """For each week of the year that comes within `weeks`, the fields of a `Start` after its category."""
        this_monday = self.today - timedelta(self.today.weekday())
        found = {}
        # A year with a week 53 is one week longer.
        for ahead in reversed(range(self.weeks + (self.weeks == 52))):
            start = this_monday + timedelta(weeks=ahead)
            order = start - timedelta(weeks=self.lead_weeks)
            week = start.isocalendar().week
            found[week] = (week, start, order.isocalendar().week, order, order < this_monday)
        return found

    def starts(self, scores: Iterable[Score], titles: Mapping[str, str | None]) -> list[ArticleStart]:
        """By category, then soonest first. An article with two seasons may have two."""
        starts = [
            ArticleStart(
                score["category"],
                *self.coming[score[f"{prefix}start"]],
                article_id=score["article_id"],
                title=titles.get(score["article_id"]),
                season=season,
                start_margin=score.get(f"{prefix}start_margin"),
                peak_week=score[f"{prefix}peak"],
                end_week=score[f"{prefix}end"],
                uncertainty=score["uncertainty"],
                basis=score["basis"],
            )
            for score in scores
            for season, prefix in (("main", ""), ("second", "second_"))
            if score[f"{prefix}start"] in self.coming
        ]
        return sorted(starts, key=lambda each: (*_order(each), each.article_id))

    def totals(self, scores: Iterable[Score]) -> list[CategoryStart]:
        """How many articles of each category start in each week, in the same order."""
        counted = Counter(
            (score["category"], score[start]) for score in scores for start in ("start", "second_start")
        )
        totals = (
            CategoryStart(category, *self.coming[week], articles)
            for (category, week), articles in counted.items()
            if week in self.coming
        )
        return sorted(totals, key=_order)


def _order(start: Start) -> tuple[bool, str, date]:
    return not start.category, start.category or "", start.start_date


def _seasonal(settings: Settings, version: str, columns: Sequence[str], *conditions: str) -> Iterator[Score]:
    predicate = [f"pattern IN ('one_peak', 'two_peaks') AND {of_version(version)}", *conditions]
    scores = read_table(settings, tables.SEASON_SCORES, columns, " AND ".join(predicate))
    return (score for batch in scores.to_batches(10_000) for score in batch.to_pylist())


def read_totals(settings: Settings, version: str, outlook: Outlook) -> list[CategoryStart]:
    return outlook.totals(_seasonal(settings, version, ["category", "start", "second_start"]))


def read_category(
    settings: Settings, version: str, outlook: Outlook, category: str | None
) -> list[ArticleStart]:
    """Without their titles."""
    its_own = f"category = {sql_text(category)}" if category else "category IS NULL"
    return outlook.starts(_seasonal(settings, version, SCORE_COLUMNS, its_own), {})


def sheet(
    settings: Settings, version: str, outlook: Outlook, by_category: bool
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Headings and rows, to be exported."""
    rows: Sequence[Start]
    if by_category:
        rows = read_totals(settings, version, outlook)
    else:
        articles = read_table(settings, tables.EMBEDDINGS, ["article_id", "title"], of_version(version))
        titles = dict(zip(*articles.to_pydict().values(), strict=True))
        rows = outlook.starts(_seasonal(settings, version, SCORE_COLUMNS), titles)
    headings = [field.name for field in fields(CategoryStart if by_category else ArticleStart)]
    return headings, list(map(attrgetter(*headings), rows))
