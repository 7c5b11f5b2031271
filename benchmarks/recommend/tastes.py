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
    """Of each customer's next purchase, among all articles: before its visit, and after that visit's views."""
    launches = shoppers.launch_days(len(attributes), NEW_SHARE, seed)
    feedback = shoppers.simulate(attributes, launches, CUSTOMERS, shoppers.DAYS + DAYS_AFTER, seed)
    split = split_at(feedback, cut := shoppers.START + timedelta(shoppers.DAYS), pl.lit(True))
    catalogue = {
        key: Article(key, vectors.get(key), {name: own[name] for name in names if name in own})
        for key, own in attributes.items()
    }
    new = [key for key, day in zip(attributes, launches, strict=True) if day == shoppers.DAYS]
    events = Events().extended(as_feedback(split.past))
    model = train(events, {key: article for key, article in catalogue.items() if key not in new})
    numbers = np.array([events.customers[each] for each in split.customers])
    ranks = {"new": np.isin(split.next_articles, new)}
    views = feedback.filter(pl.col("occurred_at") >= cut, pl.col("kind") == "view")
    opening = views.group_by("customer_id").head(shoppers.VIEWS_PER_VISIT).with_columns(occurred_at=cut)
    for moment, past in (("before", events), ("during", events.extended(as_feedback(opening)))):
        lists = exact_lists(model, past, numbers, list(catalogue), [catalogue[key] for key in new])
        ranks |= {f"{method} {moment}": ranks_of(each, split.next_articles) for method, each in lists.items()}
    return pl.DataFrame(ranks)


def measure(data: Path, _scratch: Path) -> Rows:
    articles = read_articles(data / "myntra")
    attributes = {each.article_id: each.attributes for each in articles}
    embedded = embed(
        load_settings(), STARTER, (each.photos[0].read_bytes() for each in articles), lambda _: None
    )
    vectors = dict(zip(attributes, embedded, strict=True))
    gain = "The ranker's gain"
    yield (
        "The catalogue has",
        "Embeddings",
        "Recall@50, new",
        "Old",
        "Towers' NDCG@10",
        gain,
        "During the visit",
        gain,
    )
    for catalogue, names in CATALOGUES.items():
        for given in (vectors, {}):
            ranks = pl.concat(_ranks(attributes, given, names, seed) for seed in SEEDS)
            new, found = ranks["new"].to_numpy(), ranks["ranker before"].to_numpy() < 50
            cells = [with_interval(found[among], 3) for among in (new, ~new)]
            for moment in ("before", "during"):
                towers, ranker = (
                    gains(ranks[f"{each} {moment}"].to_numpy()) for each in ("towers", "ranker")
                )
                cells += [f"{towers.mean():.3f}", with_interval(ranker - towers, 3)]
            yield catalogue, "yes" if given else "no", *cells
