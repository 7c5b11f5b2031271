"""A simulated shop whose true seasons are known, and the baseline to beat on it. Nothing here is real."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from schemas.records import DIMENSIONS

MONDAY = datetime(2022, 1, 3)  # of week 1; no year from here to 2025 has a week 53
# Each kind of article: its peak weeks, and their width.
KINDS = {"summer": ([27], 6.0), "winter": ([1], 6.0), "wedding": ([18, 39], 3.5), "basic": ([], 0.0)}


@dataclass(frozen=True)
class Simulated:
    ids: list[str]
    kinds: list[str]
    vectors: NDArray[np.float32]
    curves: NDArray[np.float64]  # [articles, 52], the truth
    units: NDArray[np.int64]  # [articles, weeks]
    feedback: pl.DataFrame


def true_curve(kind: str, shift: float) -> NDArray[np.float64]:
    peaks, width = KINDS[kind]
    away = (np.arange(1, 53)[:, None] - np.array(peaks) - shift + 26) % 52 - 26
    curve: NDArray[np.float64] = 0.08 + np.exp(-0.5 * (away / width) ** 2).sum(1)
    return curve / float(curve.sum())


def simulate(
    seed: int,
    articles: int = 200,
    weeks: int = 104,
    weekly_units: float = 6,
    growth: float = 1,
    stock_outs: float = 0,
    launched: float = 0,
    half_life: float = np.inf,
) -> Simulated:
    """`growth` is a yearly factor. A share `stock_outs` of the articles runs out for 8 weeks of every year.

    A share `launched` arrives on a random week, and its demand then halves every `half_life` weeks.
    Vectors tell an article's kind through noise, but not the few weeks by which its own season is shifted.
    """
    random = np.random.default_rng(seed)
    kinds = [list(KINDS)[number % len(KINDS)] for number in range(articles)]
    looks = dict(zip(KINDS, random.normal(size=(len(KINDS), DIMENSIONS)), strict=True))
    vectors = np.array([looks[kind] for kind in kinds]) + 1.5 * random.normal(size=(articles, DIMENSIONS))
    curves = np.array([true_curve(kind, random.normal(0, 2)) for kind in kinds])

    week = np.arange(weeks)
    is_new = random.random((articles, 1)) < launched
    age = week - is_new * random.integers(weeks, size=(articles, 1))
    life = np.where(is_new, (age >= 0) * 0.5 ** (np.abs(age) / half_life), 1)
    runs_out = random.random((articles, 1)) < stock_outs
    out = runs_out & ((week - curves.argmax(1)[:, None] + random.integers(8, size=(articles, 1))) % 52 < 8)
    level = weekly_units * random.lognormal(-0.32, 0.8, (articles, 1))
    rate = level * 52 * curves[:, week % 52] * growth ** (week / 52 - weeks / 104) * life * ~out
    units = random.poisson(rate * random.gamma(20, 1 / 20, rate.shape))

    ids = [f"{kind}-{number}" for number, kind in enumerate(kinds)]
    changes = np.diff(out, prepend=False) & (age >= 0)
    feedback = pl.concat([rows(ids, "sale", units, units > 0), rows(ids, "stock", 50 * ~out, changes)])
    unit_vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    return Simulated(ids, kinds, unit_vectors, curves, units, feedback)


def rows(
    ids: list[str],
    kind: str,
    quantities: NDArray[np.int64],
    kept: NDArray[np.bool_],
    first: datetime = MONDAY,
) -> pl.DataFrame:
    """Feedback from [articles, weeks], dated on the first day of each week."""
    article, week = np.nonzero(kept)
    return pl.DataFrame(
        {
            "article_id": pl.Series(ids).gather(article),
            "occurred_at": np.datetime64(first, "us") + week * np.timedelta64(7, "D"),
            "quantity": quantities[kept],
        }
    ).with_columns(pl.col("occurred_at").dt.replace_time_zone("UTC"), kind=pl.lit(kind))


def last_year(units: NDArray[np.int64], seen: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The baseline: an article's last 52 weeks as shares, or those of all `seen` articles where it has none."""
    recent = np.zeros((len(units), 52))
    weeks = np.arange(units.shape[1])[-52:]
    recent[:, weeks % 52] = units[:, weeks] * seen[:, None]
    recent[recent.sum(1) == 0] = recent.sum(0)
    shares: NDArray[np.float64] = recent / recent.sum(1, keepdims=True)
    return shares
