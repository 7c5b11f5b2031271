"""Simulated shoppers for real photos.

Tastes are defined on the labels that people gave the photos, and never on embeddings, so a model has to see
in a photo what the shoppers saw.
"""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import numpy as np
import polars as pl

START = datetime(2025, 1, 1, tzinfo=UTC)
DAYS = 360
# How much it adds to an article's log odds to share a label with what the shopper has in mind.
LABEL_WEIGHTS = {"category": 3.0, "colour": 2.0, "gender": 2.0, "usage": 1.0}
MOST_STYLES = 3
VIEWS_PER_VISIT = 2
BUYS_WHAT_WAS_VIEWED = 0.3
NOVELTY_DAYS = 60


def launch_days(articles: int, new_share: float, seed: int) -> np.ndarray:
    """A `new_share` of the articles launch on day DAYS, after the history. A third of the rest are there on day 0."""
    chance = np.random.default_rng([seed, 0])
    days = np.maximum(chance.uniform(-DAYS / 2, DAYS, articles), 0)
    return np.where(chance.random(articles) < new_share, DAYS, days)


def simulate(
    attributes: Mapping[str, Mapping[str, Sequence[str]]],
    launches: np.ndarray,
    customers: int,
    days: int,
    seed: int,
) -> pl.DataFrame:
    """Views and sales in order of time.

    A shopper has up to three styles, each the labels of some article. A visit is for one style: two views and
    a sale, drawn by likeness to the style, by an appeal that no label shows, and by novelty.
    """
    chance = np.random.default_rng([seed, 1])
    ids = np.array(list(attributes))
    likeness = np.zeros((len(ids), len(ids)), np.float32)
    for name, weight in LABEL_WEIGHTS.items():
        values = np.array([next(iter(labels.get(name, ())), "") for labels in attributes.values()])
        likeness += weight * ((values[:, None] == values) & (values != ""))
    odds = np.exp(likeness + chance.normal(0, 0.7, len(ids)))

    visitor = np.repeat(np.arange(customers), chance.geometric(1 / 4, customers))
    styles = chance.integers(len(ids), size=(customers, MOST_STYLES))
    style = styles[visitor, chance.integers(chance.integers(1, MOST_STYLES + 1, customers)[visitor])]
    day = chance.integers(days, size=len(visitor))
    seen = np.empty((len(visitor), VIEWS_PER_VISIT + 1), np.int64)
    for today in np.unique(day):
        visits, age = np.flatnonzero(day == today), today - launches
        totals = np.cumsum(odds[style[visits]] * (age >= 0) * (1 + np.exp(-np.abs(age) / NOVELTY_DAYS)), 1)
        draws = chance.random((len(visits), VIEWS_PER_VISIT + 1)) * totals[:, -1:]
        seen[visits] = (totals[:, None] <= draws[..., None]).sum(2)
    seen[:, -1] = np.where(chance.random(len(seen)) < BUYS_WHAT_WAS_VIEWED, seen[:, 0], seen[:, -1])

    seconds = (86_400 * day + chance.integers(80_000, size=len(day)))[:, None] + 60 * np.arange(seen.shape[1])
    events = pl.DataFrame(
        {
            "customer_id": np.repeat(visitor, seen.shape[1]),
            "article_id": ids[seen.ravel()],
            "kind": np.tile(["view"] * VIEWS_PER_VISIT + ["sale"], len(seen)),
            "occurred_at": seconds.ravel(),
        }
    )
    return events.with_columns(
        customer_id="shopper-" + pl.col("customer_id").cast(pl.String),
        occurred_at=pl.lit(START) + pl.duration(seconds="occurred_at"),
    ).sort("occurred_at", maintain_order=True)
