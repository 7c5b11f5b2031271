"""How well seasons and lifecycles are foreseen, by the very fit and scorer that the commands run."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks.season.scoring import Looks, scores
from benchmarks.season.simulation import last_year, rows, simulate
from benchmarks.system import System
from consumers.season.curves import Floats, shares, smooth
from consumers.season.timing import seasons, weeks_apart

Row = tuple[str, str, str]  # what was measured, our figure, the baselines'

SHOPS: dict[str, dict[str, Any]] = {
    "two steady years": {},
    "demand doubles every year": {"growth": 2},
    "half the articles sell out in their peak": {"stock_outs": 0.5},
    "launches all year, demand halves in 10 weeks": {"launched": 1, "half_life": 10},
    "a sale every third week": {"weekly_units": 0.33},
    "30 weeks of records": {"weeks": 30},
}


def error(truth: Floats, foreseen: Floats) -> float:
    """WAPE of curves that each sum to 1."""
    return float(np.abs(shares(truth) - shares(foreseen)).sum(1).mean())


def visuelle_looks(data: Path, embeddings: Path) -> Looks:
    lines = (data / "visuelle" / "catalog.jsonl").read_text().splitlines()
    attributes = {each["article_id"]: each["attributes"] for each in map(json.loads, lines)}
    vectors = pl.read_parquet(embeddings, columns=["article_id", "embedding"]).sort("article_id")
    return {each: (np.array(vector, np.float32), attributes[each]) for each, vector in vectors.iter_rows()}


def first_weeks(file: Path, looks: Looks, folds: Sequence[NDArray[np.bool_]], apart: int) -> tuple[str, str]:
    """The articles of each fold have photos and no sales. Launches are made up, over `apart` weeks."""
    ids = list(looks)
    sales = pl.read_csv(file, schema_overrides={"article_id": pl.String}).filter(
        pl.col("article_id").is_in(ids)
    )
    article = sales["article_id"].replace_strict(ids, range(len(ids))).to_numpy()
    units = np.zeros((len(ids), 53), np.int64)
    units[article, sales["week"]] = sales["units"]
    launch = np.random.default_rng(0).integers(apart, size=len(ids))
    dated = np.stack([np.roll(np.pad(each, (0, apart)), by) for each, by in zip(units, launch, strict=True)])
    truth, vectors = shares(units[:, :12].astype(float)), np.stack([vector for vector, _ in looks.values()])
    ours, mean, neighbours = np.zeros((3, *truth.shape))
    for unseen in folds:
        feedback = rows(ids, "sale", dated, (dated > 0) & ~unseen[:, None])
        ours[unseen] = [
            each.lifecycle[:12] for each in scores(feedback, looks, np.array(ids)[unseen].tolist())
        ]
        mean[unseen] = truth[~unseen].mean(0)
        neighbours[unseen] = truth[~unseen][np.argsort(-vectors[unseen] @ vectors[~unseen].T)[:, :20]].mean(1)
    tested = np.any(folds, 0)
    wape = [f"{error(truth[tested], each[tested]):.3f}" for each in (ours, mean, neighbours)]
    return wape[0], f"mean curve {wape[1]}, 20 nearest {wape[2]}"


def visuelle(data: Path, looks: Looks) -> Iterator[Row]:
    latest = np.array([attributes["season"][0].endswith("19") for _, attributes in looks.values()])
    twelve, whole = (data / "visuelle" / f"sales_{name}.csv" for name in ("first_12_weeks", "lifecycle"))
    fifths = [np.random.default_rng(1).permutation(len(looks)) % 5 == fold for fold in range(5)]
    yield "visuelle, 12 weeks: 2019's articles from those before", *first_weeks(twelve, looks, [latest], 1)
    yield "the same, launched on random dates", *first_weeks(twelve, looks, [latest], 104)
    yield "the same, from the file of whole lives", *first_weeks(whole, looks, [latest], 104)
    yield "visuelle, 12 weeks: five random folds", *first_weeks(twelve, looks, fifths, 1)


def next_year(name: str, feedback: pl.DataFrame, year: int, least: int) -> Iterator[Row]:
    """For the articles with `least` units both in `year` and in the one before. The fit sees no row of `year`."""
    when = pl.col("occurred_at").dt
    totals = feedback.group_by("article_id", year=when.iso_year(), week=when.week().clip(1, 52)).agg(
        pl.col("quantity").sum()
    )
    ids = sorted(set(totals["article_id"]))
    units = np.zeros((2, len(ids), 52))
    for place in (0, 1):
        part = totals.filter(year=year - 1 + place)
        units[place, part["article_id"].replace_strict(ids, range(len(ids))), part["week"] - 1] = part[
            "quantity"
        ]
    kept = (units.sum(2) >= least).all(0)
    before, truth = units[:, kept]
    found = scores(feedback.filter(when.iso_year() < year), {}, np.array(ids)[kept].tolist())
    curves = np.array([each.curve for each in found])
    name = f"{name}, {year}, {kept.sum():,} series"
    baselines = {"last year": before, "smoothed": smooth(before, 2), "flat": np.ones_like(before)}
    others = ", ".join(f"{label} {error(truth, each):.3f}" for label, each in baselines.items())
    yield f"{name}: curve", f"{error(truth, curves):.3f}", others
    off = [
        f"{weeks_apart(each.argmax(1), truth.argmax(1)).mean():.1f}" for each in (curves, *baselines.values())
    ]
    yield f"{name}: weeks off the peak", off[0], f"last year {off[1]}, smoothed {off[2]}"


def hermes(data: Path, year: int) -> Iterator[Row]:
    """Its shares become whole units."""
    table = pl.read_csv(data / "trends-hermes" / "f1_main_100_sequences.csv")
    units = (table[:, 1:].to_numpy().T * 100_000).round().astype(np.int64)
    feedback = rows(table.columns[1:], "sale", units, units > 0, datetime.fromisoformat(table[0, 0]))
    yield from next_year("trends-hermes", feedback, year, 1)


def renttherunway(data: Path, year: int) -> Iterator[Row]:
    """A review stands for a unit of demand."""
    reviews = pl.read_parquet(data / "fit-renttherunway" / "fit_feedback.parquet").with_columns(
        occurred_at=pl.col("review_date").dt.replace_time_zone("UTC"),
        kind=pl.lit("rating"),
        quantity=pl.lit(1, pl.Int64),
    )
    series = {
        "articles": (pl.col("item_id"), 30),
        "categories": (pl.col("category"), 200),
        "total": (pl.lit(0), 1),
    }
    for name, (column, least) in series.items():
        feedback = reviews.with_columns(article_id=column.cast(pl.String))
        yield from next_year(f"renttherunway's {name}", feedback, year, least)


def simulated(seed: int) -> Iterator[Row]:
    for name, options in SHOPS.items():
        shop = simulate(seed, 400, **options)
        seen = np.arange(400) < 300
        looks: Looks = {each: (vector, {}) for each, vector in zip(shop.ids, shop.vectors, strict=True)}
        found = scores(shop.feedback.filter(pl.col("article_id").is_in(shop.ids[:300])), looks, shop.ids)
        curves, low, high = (
            np.array([getattr(each, part) for each in found]) for part in ("curve", "curve_low", "curve_high")
        )
        count, main, _ = seasons(shop.curves, np.zeros(400))
        starts, margins = np.array([(each.start - 1, each.start_margin) for each in found]).T
        in_margin = (weeks_apart(starts, main.start) <= margins)[count == 1].mean()
        in_band = ((low <= shop.curves) & (shop.curves <= high)).mean()
        ours, baseline = (
            " / ".join(f"{error(shop.curves[part], each[part]):.2f}" for part in (seen, ~seen))
            for each in (curves, last_year(shop.units, seen))
        )
        yield f"Simulated: {name}", f"{ours}; in band {in_band:.0%}, in margin {in_margin:.0%}", baseline


def quality(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        embeddings = Path(folder, "visuelle.parquet")
        System(Path(folder, "home")).run("embed", data / "visuelle" / "catalog.jsonl", "--out", embeddings)
        yield from visuelle(data, visuelle_looks(data, embeddings))
    yield from hermes(data, 2019)
    yield from renttherunway(data, 2017)
    yield from simulated(0)
