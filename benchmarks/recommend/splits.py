"""Splits by time, and how well a list foresees each customer's next purchase."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl
import pyarrow as pa

from consumers.recommend.evaluation import ranks_of
from schemas import tables


@dataclass(frozen=True)
class Split:
    past: pl.DataFrame
    customers: list[str]
    """Those with a past who buy after it."""
    next_articles: list[str]

    def recall(self, lists: Sequence[Sequence[str]]) -> float:
        return float((ranks_of(lists, self.next_articles) < 50).mean())


def as_feedback(events: pl.DataFrame) -> pa.Table:
    """With every column of the feedback table."""
    given = events.with_columns(quantity=1).to_arrow()
    columns = [
        given[each.name].cast(each.type)
        if each.name in given.column_names
        else pa.nulls(len(given), each.type)
        for each in tables.FEEDBACK.schema
    ]
    return pa.table(columns, schema=tables.FEEDBACK.schema)


def split_at(events: pl.DataFrame, cut: datetime, wanted: pl.Expr) -> Split:
    """The next purchase is a customer's first sale from `cut` on that is `wanted`."""
    past = events.filter(pl.col("occurred_at") < cut)
    following = (
        events.filter(pl.col("occurred_at") >= cut, pl.col("kind") == "sale", wanted)
        .unique("customer_id", keep="first", maintain_order=True)
        .join(past, on="customer_id", how="semi", maintain_order="left")
    )
    return Split(past, following["customer_id"].to_list(), following["article_id"].to_list())


def rentals(data: Path) -> tuple[Split, Split]:
    """The last tenth of the rentals is reported. Everything is tuned on the tenth before, which comes first here."""
    events = (
        pl.read_parquet(data / "fit-renttherunway" / "fit_feedback.parquet")
        .select(
            customer_id=pl.col("user_id").cast(pl.String),
            article_id=pl.col("item_id").cast(pl.String),
            kind=pl.lit("sale"),
            occurred_at=pl.col("review_date").dt.replace_time_zone("UTC"),
        )
        .sort("occurred_at", maintain_order=True)
    )
    early, late = (events["occurred_at"][int(len(events) * share)] for share in (0.8, 0.9))
    return split_at(events, early, pl.col("occurred_at") < late), split_at(events, late, pl.lit(True))
