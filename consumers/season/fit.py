"""Fits the season model to a shop's feedback and embeddings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
import pyarrow as pa

from consumers.season import trends
from consumers.season.curves import (
    YEAR,
    Evidence,
    Floats,
    Likelihood,
    ageing_basis,
    linearise,
    settle,
    shares,
    yearly_basis,
)
from consumers.season.evidence import Lives, Shop
from consumers.season.history import History
from consumers.season.learning import Approximate, plain_prior, shop_profile, with_looks
from consumers.season.likeness import Likeness
from consumers.season.model import SeasonFit
from consumers.season.priors import Prior
from consumers.season.reading import COLUMNS, sample_histories, survey
from infra.settings import Settings
from infra.stores.catalogue import read_articles, vectors_of
from pipeline.scoring.simulated import feedback_to_fit

FEWEST_WITH_PHOTOS = 8
FEWEST_LAUNCHES = 20
SHORTEST_LIFE = 12


def refit(settings: Settings, version: str) -> bytes:
    feedback = pl.DataFrame(feedback_to_fit(settings, COLUMNS, "kind != 'return'"))
    return fit(feedback, read_articles(settings, version, ["embedding", "attributes"])).to_bytes()


def fit(feedback: pl.DataFrame, articles: pa.Table) -> SeasonFit:
    """From the columns of the feedback and embeddings tables. Raises FashionDNAError where there is no demand."""
    shop = survey(feedback)
    rows = {article_id: row for row, article_id in enumerate(articles["article_id"].to_pylist())}
    histories = sample_histories(feedback, list(rows))
    # Those with photos come first, so that the rows of `compared` are the first rows of everything else.
    pictured = [article_id for article_id in histories if article_id in rows]
    others = [article_id for article_id in histories if article_id not in rows]
    ordered = [histories[article_id] for article_id in pictured + others]
    likeness, looks = None, None
    if len(pictured) >= FEWEST_WITH_PHOTOS:
        articles = articles.take([rows[each] for each in pictured])
        described = vectors_of(articles), [dict(each or ()) for each in articles["attributes"].to_pylist()]
        likeness = Likeness.among(*described)
        looks = likeness.compare(*described), likeness.between_landmarks()

    lives = Lives(ordered, shop)
    launches = int(lives.launched.sum())
    known = launches >= max(0.1 * len(ordered), min(FEWEST_LAUNCHES, len(ordered) / 2))
    shop = replace(shop, growth=trends.growth(lives, shop), launches_known=known)
    year, shop = _year(ordered, shop, looks)
    return SeasonFit(shop, likeness, year, _life(Lives(ordered, shop), looks), len(ordered), len(pictured))


def _year(
    histories: Sequence[History], shop: Shop, looks: tuple[Floats, Floats] | None
) -> tuple[Prior, Shop]:
    """Seasons are fitted first and ageing explains the rest, as a range launched on one day fits either."""
    prior, foreseen = _prior(Lives(histories, shop).by_week_of_year(), yearly_basis(), looks, yearly=True)
    if len(foreseen):
        seasons = prior.profile * np.exp(foreseen @ prior.basis.T)
        shop = replace(shop, ageing=trends.ageing(Lives(histories[: len(seasons)], shop), shop, seasons))
    if np.ptp(shop.ageing):
        prior, _ = _prior(Lives(histories, shop).by_week_of_year(), yearly_basis(), looks, yearly=True)
    return prior, shop


def _life(lives: Lives, looks: tuple[Floats, Floats] | None) -> Prior:
    """For as many weeks as enough articles have lived through, and still had demand in."""
    evidence = lives.by_age(YEAR)
    watched = (evidence.exposure > 0).sum(0)
    lived = np.flatnonzero(watched >= 0.05 * watched.max())[-1] + 1
    selling = (
        np.searchsorted(shares(evidence.units).mean(0).cumsum(), 0.995 * evidence.units.any(1).mean()) + 1
    )
    weeks = int(min(lived, max(selling, SHORTEST_LIFE)))
    return _prior(lives.by_age(weeks), ageing_basis(weeks), looks, yearly=False)[0]


def _prior(
    evidence: Evidence, basis: Floats, looks: tuple[Floats, Floats] | None, yearly: bool
) -> tuple[Prior, Floats]:
    profile = shop_profile(evidence, wraps=yearly)

    def approximation(part: Evidence) -> Approximate:
        def approximate(mean: Floats, precision: Floats) -> Likelihood:
            if yearly:
                return settle(part, profile, basis, mean, precision)[0]
            return linearise(part, profile, basis, np.zeros_like(part.units))

        return approximate

    plain = plain_prior(profile, basis, len(evidence.units), approximation(evidence))
    if looks is None:
        return plain, np.zeros((0, basis.shape[1]))
    pictured = Evidence(*(part[: looks[0].shape[1]] for part in evidence))
    return with_looks(plain, *looks, approximation(pictured))
