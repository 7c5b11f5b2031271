"""Scores articles: the prior from their looks, updated by their own demand."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from consumers.season import timing
from consumers.season.curves import YEAR, Floats, linearise, most_likely, settle, shares
from consumers.season.evidence import Lives
from consumers.season.history import History
from consumers.season.model import SeasonFit
from infra.attributes import category_of
from pipeline.scoring.scorer import Event, Scorer, Subject
from schemas import topics
from schemas.season import Basis, SeasonScore

DRAWS = 24
CHUNK = 256  # keeps the arrays in the processor's cache
# A flat curve that is less certain than this is not knowing, rather than demand all year.
UNCLEAR = 0.12
DECIMALS = 5

_BASES: list[Basis] = ["shop", "looks", "demand", "looks_and_demand"]


class SeasonScorer(Scorer[SeasonFit]):
    name = "season"
    topic = topics.SEASON_SCORES

    def count(self, state: bytes | None, events: Sequence[Event]) -> bytes | None:
        return History.of(state).add(events).to_bytes()

    def load(self, fit: bytes) -> SeasonFit:
        return SeasonFit.of(fit)

    def score(self, fit: SeasonFit, version: str, subjects: Sequence[Subject]) -> list[SeasonScore]:
        chunks = (subjects[start : start + CHUNK] for start in range(0, len(subjects), CHUNK))
        return [score for chunk in chunks for score in _scores(fit, version, chunk)]


def _scores(fit: SeasonFit, version: str, subjects: Sequence[Subject]) -> list[SeasonScore]:
    histories = [History.of(subject.state) for subject in subjects]
    sold = np.array([history.kind is not None for history in histories])
    embedded = np.array([subject.embedding is not None for subject in subjects])
    curves, draws, lifecycles = _posteriors(fit, subjects, histories, sold, embedded)
    informed = embedded * bool(len(fit.year.weights) or len(fit.life.weights)) + 2 * sold
    return [
        SeasonScore(
            article_id=subject.article_id,
            model_version=version,
            category=category_of(subject.attributes),
            lifecycle=lifecycle,
            launches_known=fit.shop.launches_known,
            basis=_BASES[basis],
            demand_kind=history.kind,
            units=int(history.demand[:, 1].sum()),
            **described,
        )
        for subject, history, basis, lifecycle, described in zip(
            subjects,
            histories,
            informed,
            _rounded(lifecycles).tolist(),
            _described(curves, draws),
            strict=True,
        )
    ]


def _posteriors(
    fit: SeasonFit,
    subjects: Sequence[Subject],
    histories: Sequence[History],
    sold: NDArray[np.bool_],
    embedded: NDArray[np.bool_],
) -> tuple[Floats, Floats, Floats]:
    """Yearly curves, [articles, draws, 52] of what else they might be, and lifecycles."""
    year, life, compared = fit.year, fit.life, None
    if fit.likeness and embedded.any():
        vectors = np.stack([each.embedding for each in subjects if each.embedding is not None])
        attributes = [each.attributes for each in subjects if each.embedding is not None]
        compared = fit.likeness.compare(vectors, attributes)
    (season, precision), (ageing, life_precision) = year.of(embedded, compared), life.of(embedded, compared)
    if sold.any():
        lives = Lives([history for history in histories if history.kind], fit.shop)
        by_week = lives.by_week_of_year()
        own, loosened = settle(by_week, year.profile, year.basis, season[sold], precision[sold])
        season[sold], precision[sold] = most_likely(own, season[sold], loosened), loosened + own.precision
        by_age = lives.by_age(len(life.profile))
        own = linearise(by_age, life.profile, life.basis, np.zeros_like(by_age.units))
        ageing[sold] = most_likely(own, ageing[sold], life_precision[sold])

    doubt = np.linalg.solve(np.linalg.cholesky(precision).transpose(0, 2, 1), _normal_draws(season.shape[1]))
    bends = (season[:, None] + doubt.transpose(0, 2, 1)) @ year.basis.T
    # Lifecycles bend linearly: in logarithms, the articles that stop early would erase everyone's tail.
    lifecycles = shares(life.profile * (1 + ageing @ life.basis.T).clip(0.01))
    return (
        shares(year.profile * np.exp(season @ year.basis.T)),
        shares(year.profile * np.exp(bends)),
        lifecycles,
    )


@cache
def _normal_draws(size: int) -> Floats:
    """[size, DRAWS], the same each time, with a mean of exactly 0 and a covariance of exactly I."""
    noise = np.random.default_rng(0).normal(size=(DRAWS, size))
    draws: Floats = np.linalg.qr(noise - noise.mean(0))[0].T * np.sqrt(DRAWS)
    return draws


def _rounded(curves: Floats) -> Floats:
    """They still sum to 1."""
    rounded = curves.round(DECIMALS)
    rounded[np.arange(len(curves)), curves.argmax(1)] += 1 - rounded.sum(1)
    return rounded.round(DECIMALS)


def _described(curves: Floats, draws: Floats) -> list[dict[str, Any]]:
    uncertainty = np.abs(draws - curves[:, None]).sum(2).mean(1) / 2
    count, main, second = timing.seasons(curves, uncertainty)
    margins = timing.margins(draws, main, np.where(count == 2, second.peak, main.peak))
    width = np.exp(1.28 * np.log(draws).std(1))
    flat = np.where(uncertainty > UNCLEAR, "unclear", "all_year")
    columns = {
        "pattern": np.choose(count, [flat, "one_peak", "two_peaks"]),
        "start": np.where(count, main.start + 1, 1),
        "peak": main.peak + 1,
        "end": np.where(count, main.end + 1, YEAR),
        **{f"{name}_margin": margins[:, place] for place, name in enumerate(main._fields)},
        **{f"second_{name}": np.where(count == 2, week + 1, None) for name, week in second._asdict().items()},
        "uncertainty": uncertainty.round(3),
        "curve": _rounded(curves),
        "curve_low": (curves / width).round(DECIMALS),
        "curve_high": (curves * width).clip(max=1).round(DECIMALS),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
