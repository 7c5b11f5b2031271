"""Simulated shoppers on `myntra`'s real photos: articles launched after the fit, and the ranker's gain."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import read_articles
from benchmarks.recommend import Rows, shoppers, with_interval
from benchmarks.recommend.splits import as_feedback, split_at
from consumers.recommend.articles import Article
from consumers.recommend.evaluation import exact_lists, gains, ranks_of
from consumers.recommend.events import Events
from consumers.recommend.training import train
from consumers.recommend.worn import embed
from infra.settings import load_settings
from schemas.records import STARTER

SEEDS = (1, 2, 3)  # everything was tuned on 100 and up
CUSTOMERS, NEW_SHARE, DAYS_AFTER = 3000, 0.3, 90
# The labels that the shop's catalogue has. Tastes go by category, colour, gender and usage.
CATALOGUES = {
    "The department": ("department",),
    "Every label that tastes go by": tuple(shoppers.LABEL_WEIGHTS),
}

Attributes = Mapping[str, Mapping[str, list[str]]]


def _ranks(
    attributes: Attributes, vectors: Mapping[str, np.ndarray], names: Collection[str], seed: int
) -> pl.DataFrame:
    """Of each customer's next purchase, among all articles, old and new."""
    launches = shoppers.launch_days(len(attributes), NEW_SHARE, seed)
    feedback = shoppers.simulate(attributes, launches, CUSTOMERS, shoppers.DAYS + DAYS_AFTER, seed)
    split = split_at(feedback, shoppers.START + timedelta(shoppers.DAYS), pl.lit(True))
    catalogue = {
        key: Article(key, vectors.get(key), {name: own[name] for name in names if name in own})
        for key, own in attributes.items()
    }
    new = [key for key, day in zip(attributes, launches, strict=True) if day == shoppers.DAYS]
    events = Events().extended(as_feedback(split.past))
    model = train(events, {key: article for key, article in catalogue.items() if key not in new})
    numbers = np.array([events.customers[each] for each in split.customers])
    lists = exact_lists(model, events, numbers, list(catalogue), [catalogue[key] for key in new])
    ranks = {method: ranks_of(each, split.next_articles) for method, each in lists.items()}
    return pl.DataFrame({**ranks, "new": np.isin(split.next_articles, new)})


def measure(data: Path, _scratch: Path) -> Rows:
    articles = read_articles(data / "myntra")
    attributes = {each.article_id: each.attributes for each in articles}
    embedded = embed(
        load_settings(), STARTER, (each.photos[0].read_bytes() for each in articles), lambda _: None
    )
    vectors = dict(zip(attributes, embedded, strict=True))
    yield (
        "The catalogue has",
        "Embeddings",
        "Recall@50, new articles",
        "Old articles",
        "Towers' NDCG@10",
        "The ranker's gain",
    )
    for catalogue, names in CATALOGUES.items():
        for given in (vectors, {}):
            ranks = pl.concat(_ranks(attributes, given, names, seed) for seed in SEEDS)
            towers, ranker, new = (ranks[name].to_numpy() for name in ("towers", "ranker", "new"))
            recalls = (with_interval(ranker[among] < 50, 3) for among in (new, ~new))
            gain = with_interval(gains(ranker) - gains(towers), 4)
            yield catalogue, "yes" if given else "no", *recalls, f"{gains(towers).mean():.4f}", gain
