"""Size Flags on real fit feedback, and SizeNet's prior on real photos with simulated returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import Article
from benchmarks.size import simulation
from consumers.size.beliefs import Belief, chance_above, expected_shares, update
from consumers.size.counts import Floats
from consumers.size.flags import RAISE_AT, bars
from consumers.size.learning import Photographed, learn
from consumers.size.student import Vectors
from infra.attributes import category_of

FIRST, LATER, OFTEN = 10, 30, 0.3
NO_PHOTOS = Photographed([], [], np.zeros((0, 128), np.float32))


def first_and_later_reviews(file: Path) -> tuple[Floats, Floats, list[str]]:
    """[articles, 3] outcomes of each article's first ten reviews and of the rest, and its category."""
    reviews = pl.read_parquet(file).sort("review_date", maintain_order=True)
    early, fit = pl.int_range(pl.len()) < FIRST, pl.col("fit").cast(pl.String)
    counted = reviews.group_by("item_id", maintain_order=True).agg(
        (part & (fit == said)).sum().alias(f"{said}{number}")
        for number, part in enumerate((early, ~early))
        for said in ("small", "large", "fit")
    )
    counts = counted.drop("item_id").to_numpy().astype(float)
    categories = reviews.unique("item_id", keep="first", maintain_order=True)["category"]
    return counts[:, :3], counts[:, 3:], categories.to_list()


def shares_from(first: Floats, categories: Sequence[str | None]) -> Floats:
    """The fit sees nothing but these."""
    model = learn(first, categories, NO_PHOTOS)
    return expected_shares(update(model.without_photos(model.usual(model.numbers(categories))), first))


def judge(shares: Floats, later: Floats) -> dict[str, float]:
    """The calibration error is the mean gap, over ten equal groups, between the expected and the later share."""
    judged = later.sum(1) >= LATER
    shares, truth = shares[judged], later[judged, :2] / later[judged].sum(1, keepdims=True)
    aucs = [float(roc_auc_score(truth[:, side] > OFTEN, shares[:, side])) for side in (0, 1)]
    gaps = [
        abs((shares - truth)[group, side].mean())
        for side in (0, 1)
        for group in np.array_split(shares[:, side].argsort(kind="stable"), 10)
    ]
    return {
        "AUC, small": aucs[0],
        "AUC, large": aucs[1],
        "mean AUC": float(np.mean(aucs)),
        "calibration error": float(np.mean(gaps)),
        "RMS error": float(np.sqrt(np.square(shares - truth).mean())),
    }


@dataclass(frozen=True)
class Photos:
    articles: Sequence[Article]
    sets: Sequence[str]
    vectors: Vectors
    looks: Floats  # [articles, 2], from `simulation.measure`


def returns_needed(photos: Photos, look: int, told: float, seed: int) -> dict[str, float]:
    """Half of the styles, with up to 200 buyers an article, are fitted on. The other half is then launched."""
    articles = photos.articles
    categories = [
        f"{name}: {category_of(each.attributes)}" for name, each in zip(photos.sets, articles, strict=True)
    ]
    styles = [each.style_id for each in articles]
    shop = simulation.simulate(photos.looks[:, look], categories, styles, told, seed)
    new = np.array([each.held_out for each in articles])
    old, launched = (
        Photographed(
            [str(row) for row in rows],
            [styles[row] for row in rows],
            photos.vectors[rows],
        )
        for rows in (np.flatnonzero(~new), np.flatnonzero(new))
    )
    buyers = np.arange(simulation.BUYERS + 1)
    history = np.concatenate([shop.said, (buyers - shop.said.sum(2))[..., None]], 2, dtype=float)
    known = history[~new, np.random.default_rng(seed).integers(20, 201, (~new).sum())]
    model = learn(known, list(compress(categories, ~new)), old)
    category = model.numbers(list(compress(categories, new)))
    usual, shop = model.usual(category), simulation.Shop(shop.miscut[new], shop.said[new])
    aided = plain = _certainties(model.without_photos(usual), history[new], bars(usual))
    if model.net:
        prior = model.net.prior.belief(
            usual, model.net.hints(launched.article_ids, launched.vectors, category)
        )
        aided = _certainties(prior, history[new], bars(usual))
    return {
        "binomial test": simulation.returns_until_flag(shop, simulation.binomial_test(shop.said, usual)),
        "without the prior": simulation.returns_until_flag(shop, plain),
        "with the prior": simulation.returns_until_flag(shop, aided),
        "false flags at 90%, without": float((plain[shop.miscut < 0].max((1, 2)) >= RAISE_AT).mean()),
        "with": float((aided[shop.miscut < 0].max((1, 2)) >= RAISE_AT).mean()),
    }


def _certainties(prior: Belief, history: Floats, bar: Floats) -> Floats:
    """[articles, buyers + 1, 2]. Certainty rises only with a complaint, so the other moments are left at 0."""
    certainties = np.zeros((*history.shape[:2], 2))
    for side in (0, 1):
        article, moment = np.nonzero(np.diff(history[..., side], prepend=-1))
        posterior = update(Belief(prior.weights[article], prior.alphas[article]), history[article, moment])
        certainties[article, moment, side] = chance_above(posterior, side, bar[article, side])
    return certainties
