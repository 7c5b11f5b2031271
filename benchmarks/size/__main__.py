"""`python -m benchmarks.size DATA [quality|speed]` measures size advice, and the speed of both scorers."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.datasets import read_articles
from benchmarks.limit import processor
from benchmarks.size import quality, simulation
from benchmarks.size.speed import speed
from benchmarks.system import System

PHOTO_SETS = ("myntra", "luma", "visuelle")
SEEDS = range(5)  # the method was chosen on seeds from 100
SCENARIOS = (("shade", 1.0), ("shade", 0.8), ("silhouette", 1.0), ("silhouette", 0.8), ("silhouette", 0.0))


def table(first_heading: str, rows: dict[str, dict[str, float]]) -> Iterator[str]:
    headings = [first_heading, *next(iter(rows.values()))]
    yield f"| {' | '.join(headings)} |\n|{' --- |' * len(headings)}"
    for name, figures in rows.items():
        yield f"| {name} | {' | '.join(f'{figure:.3g}' for figure in figures.values())} |"
    yield ""


def real_feedback(data: Path) -> dict[str, dict[str, float]]:
    first, later, categories = quality.first_and_later_reviews(
        data / "fit-renttherunway" / "fit_feedback.parquet"
    )
    return {
        "The raw share": quality.judge(first[:, :2] / first.sum(1, keepdims=True), later),
        "Size Flags, without categories": quality.judge(
            quality.shares_from(first, [None] * len(first)), later
        ),
        "Size Flags": quality.judge(quality.shares_from(first, categories), later),
    }


def real_photos(data: Path, scratch: Path) -> quality.Photos:
    articles, sets, vectors = [], [], []
    for name in PHOTO_SETS:
        System(scratch).run("embed", data / name / "catalog.jsonl", "--out", scratch / f"{name}.parquet")
        embedded = dict(
            pl.read_parquet(scratch / f"{name}.parquet", columns=["article_id", "embedding"]).rows()
        )
        for article in read_articles(data / name):
            articles.append(article)
            sets.append(name)
            vectors.append(embedded[article.article_id])
    looks = np.array([simulation.measure(article.photos[0]) for article in articles])
    return quality.Photos(articles, sets, np.array(vectors, np.float32), looks)


def simulated_returns(photos: quality.Photos) -> dict[str, dict[str, float]]:
    rows = {}
    for look, told in SCENARIOS:
        runs = [quality.returns_needed(photos, simulation.LOOKS.index(look), told, seed) for seed in SEEDS]
        rows[f"{look}, {told:.0%}" if told else "nothing"] = {
            name: fmean(run[name] for run in runs) for name in runs[0]
        }
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=["quality", "speed"])
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        if arguments.part != "speed":
            print(*table("From 10 real reviews", real_feedback(arguments.data)), sep="\n")
            photos = real_photos(arguments.data, Path(folder))
            print(*table("What the cut depends on", simulated_returns(photos)), sep="\n")
        if arguments.part != "quality":
            print(f"{processor()}\n\n| Measure | Figure |\n| --- | --- |")
            for what, figure in speed(Path(folder)):
                print(f"| {what} | {figure} |", flush=True)
