"""Reads the lake for the size model."""

from dataclasses import replace
from itertools import zip_longest

import polars as pl
import pyarrow as pa
from threadpoolctl import threadpool_limits

from consumers.size.counts import KINDS, REMARKS, outcomes
from consumers.size.learning import Photographed, learn
from consumers.size.listed import saved_categories
from infra.attributes import category_of
from infra.errors import FashionDNAError
from infra.settings import Settings
from infra.stores.catalogue import read_articles, vectors_of
from infra.stores.lake import sql_text
from pipeline.scoring.simulated import feedback_to_fit


def refit(settings: Settings, version: str) -> bytes:
    of_buyers = f"kind IN ({', '.join(map(sql_text, KINDS))}) AND quantity > 0"  # most rows are views
    units = _units(feedback_to_fit(settings, ["article_id", "kind", "fit", "quantity"], of_buyers))
    if not any(units[remark].sum() for remark in REMARKS):
        raise FashionDNAError(
            "no feedback says how an article fits; import returns or ratings with a `fit` column first"
        )
    articles = read_articles(settings, version, ["style_id", "attributes", "embedding"])
    articles = articles.filter(
        pl.Series(articles["article_id"]).is_in(units["article_id"].implode()).to_arrow()
    )
    article_ids = articles["article_id"].to_pylist()
    photographed = Photographed(
        article_ids,
        [style or own for style, own in zip(articles["style_id"].to_pylist(), article_ids, strict=True)],
        vectors_of(articles),
    )
    units = units.sort(~pl.col("article_id").is_in(article_ids), "article_id")
    listed = saved_categories(settings)
    own = (category_of(each.as_py()) for each in articles["attributes"])
    categories = [
        name or listed.get(article_id) for article_id, name in zip_longest(units["article_id"], own)
    ]
    with threadpool_limits(1):  # the matrices are small, and more threads would only spin
        model = learn(outcomes(units.drop("article_id").to_numpy()), categories, photographed)
    return replace(model, listed=listed).to_bytes()


def _units(feedback: pa.Table) -> pl.DataFrame:
    """For each article, the sums of its timeline's columns."""
    quantity, kind = pl.col("quantity"), pl.col("kind")
    sums = {name: kind == name for name in KINDS} | {name: pl.col("fit") == name for name in REMARKS}
    return (
        pl.LazyFrame(feedback)
        .group_by("article_id")
        .agg((quantity * counted).sum().alias(name) for name, counted in sums.items())
        .collect()
    )
