"""Fits the size model: the teacher, then the student, then the priors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from consumers.size.counts import Floats
from consumers.size.model import SizeModel, SizeNet, Summary, fingerprints
from consumers.size.prior import START, Prior, fit_prior
from consumers.size.student import FOLDS, Vectors, train
from consumers.size.teacher import teach

FEWEST_STYLES = FOLDS
# A prior has fifty numbers, which more articles would hardly move.
ARTICLES_FOR_A_PRIOR = 10_000
# In nats. Photos that tell nothing seldom gain this much, and below it they are left out.
ENOUGH_EVIDENCE = 6


@dataclass(frozen=True)
class Photographed:
    article_ids: Sequence[str]
    styles: Sequence[str]
    categories: Sequence[str | None]
    vectors: Vectors


def learn(outcomes: Floats, photographed: Photographed) -> SizeModel:
    """`outcomes` has a row for each article with a buyer, the photographed ones first."""
    count = len(photographed.article_ids)
    names = sorted(set(filter(None, photographed.categories)))
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    category = np.full(len(outcomes), -1)
    category[:count] = [numbers.get(name, -1) for name in photographed.categories]
    lessons = teach(outcomes, category, len(names))
    usual = np.vstack([lessons.categories, lessons.shop])[category]
    summary = Summary(
        articles=len(outcomes),
        articles_with_photos=count,
        buyers=int(outcomes.sum()),
        usual=lessons.shop.tolist(),
        categories=dict(zip(names, lessons.categories.tolist(), strict=True)),
    )
    plain, _ = _prior(usual, np.zeros_like(usual), outcomes)
    if len(set(photographed.styles)) < FEWEST_STYLES:
        return SizeModel(summary, plain, None)

    net = _untuned(photographed, lessons.labels[:count], lessons.confidence[:count])
    hints = net.hints(photographed.article_ids, photographed.vectors)
    (prior, gain), (_, without) = (
        _prior(usual[:count], each, outcomes[:count]) for each in (hints, 0 * hints)
    )
    summary.photo_evidence = round(gain - without, 1)
    return SizeModel(summary, plain, replace(net, prior=prior) if gain - without >= ENOUGH_EVIDENCE else None)


def _prior(usual: Floats, hints: Floats, outcomes: Floats) -> tuple[Prior, float]:
    sample = np.random.default_rng(0).permutation(len(outcomes))[:ARTICLES_FOR_A_PRIOR]
    return fit_prior(usual[sample], hints[sample], outcomes[sample])


def _untuned(photographed: Photographed, labels: Floats, confidence: Floats) -> SizeNet:
    """A style's colourways share a fold, or the student would look better than it is on new styles."""
    fold = np.unique(fingerprints(photographed.styles), return_inverse=True)[1] % FOLDS
    student = train(photographed.vectors, labels, confidence, fold)
    spread = np.maximum(student.predict(photographed.vectors, fold).std(0), 1e-9)
    prints = fingerprints(photographed.article_ids)
    order = prints.argsort()
    scaled = student._replace(heads=student.heads / spread)
    return SizeNet(scaled, prints[order], fold[order].astype(np.int8), Prior(START))
