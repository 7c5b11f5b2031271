"""From the feedback table to what a fit needs of it."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np
import polars as pl

from consumers.season.curves import YEAR
from consumers.season.evidence import WINDOW, Shop
from consumers.season.history import DEMAND_KINDS, MOST_UNITS, History, week_of
from consumers.season.trends import recorded_span, recorded_weeks
from infra.errors import FashionDNAError
from pipeline.scoring.scorer import Event

COLUMNS = ("article_id", "occurred_at", "kind", "quantity")
# More would add time and memory, and little else. Every article's own demand counts when it is scored.
MOST_ARTICLES = 8000
FEWEST_WEEKS = 2

_DAY = pl.col("occurred_at").dt.epoch("d").cast(pl.Int64).alias("day")
_IS_DEMAND = pl.col("kind").is_in(DEMAND_KINDS)
_SOME = pl.col("quantity") > 0


def survey(feedback: pl.DataFrame) -> Shop:
    """When the shop kept records, as yet without growth or ageing."""
    days = feedback.lazy().filter(_IS_DEMAND).group_by("kind", _DAY).agg(rows=pl.len(), any=_SOME.any())
    counts = days.sort("day").collect()
    if len(np.unique(week_of(counts.filter("any")["day"].to_numpy()))) < FEWEST_WEEKS:
        raise FashionDNAError(
            "seasons need sales, sends, ratings or views from at least two weeks: "
            "import some with `fashiondna feedback`"
        )
    spans = {
        str(kind): recorded_span(part["day"].to_numpy(), part["rows"].to_numpy())
        for (kind,), part in counts.group_by("kind", maintain_order=True)
    }
    main = min(counts.filter("any")["kind"].unique(), key=DEMAND_KINDS.index)
    last_week = week_of(spans[main][1])
    first_week = max(week_of(spans[main][0]), last_week - WINDOW + 1)
    counts = counts.filter(pl.col("kind") == main)
    weeks, count = week_of(counts["day"].to_numpy()) - first_week, last_week - first_week + 1
    inside = (weeks >= 0) & (weeks < count)
    rows = np.bincount(weeks[inside], counts["rows"].to_numpy()[inside], count).astype(float)
    by_day = (counts["day"] % 7).n_unique() > 1
    return Shop(spans, by_day, first_week, recorded_weeks(rows), np.ones(YEAR), launches_known=True)


def sample_histories(feedback: pl.DataFrame, pictured: Sequence[str]) -> dict[str, History]:
    """Of articles with demand. Where there are too many, those with more of it or with photos are likelier."""
    sizes = (
        feedback.lazy().filter(_IS_DEMAND & _SOME).group_by("article_id").len().sort("article_id").collect()
    )
    weight = sizes["len"].clip(upper_bound=30) * (1 + 3 * sizes["article_id"].is_in(pictured).cast(pl.Int8))
    order = np.argsort(np.random.default_rng(0).exponential(size=len(sizes)) / weight.to_numpy())
    chosen = feedback.lazy().join(sizes[order[:MOST_ARTICLES]].lazy(), "article_id", how="semi")

    # One event can stand for a week of demand, and a stock report matters only where it changes something.
    units = pl.col("quantity").cast(pl.Float64).sum().clip(upper_bound=MOST_UNITS).cast(pl.Int64)
    weekly = (
        chosen.filter(_IS_DEMAND)
        .group_by("article_id", "kind", week=(_DAY + 3) // 7)
        .agg(pl.col("occurred_at").min(), units)
    )
    changes = (
        chosen.filter(pl.col("kind") == "stock")
        .sort("occurred_at", "quantity")
        .filter(_SOME.ne_missing(_SOME.shift()).over("article_id"))
    )
    events = pl.concat([weekly.select(COLUMNS), changes.select(COLUMNS)]).sort("article_id").collect()
    return {
        article_id: History().add(Event(when, kind, quantity, None) for _, when, kind, quantity in rows)
        for article_id, rows in groupby(events.iter_rows(), itemgetter(0))
    }
