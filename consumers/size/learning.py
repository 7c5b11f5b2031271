"""Fits the size model: the base rates and their prior, then the student, then the prior that it informs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from consumers.size import teacher
from consumers.size.counts import Floats
from consumers.size.model import SizeModel, SizeNet, Summary, apart, fingerprints
from consumers.size.prior import START, Prior, fit_prior
from consumers.size.student import FOLDS, Vectors, train

# A prior has fifty numbers, which more articles would hardly move.
ARTICLES_FOR_A_PRIOR = 10_000
# In nats. Photos that tell nothing seldom gain this much, and below it they are left out.
ENOUGH_EVIDENCE, ENOUGH_PER_ARTICLE = 6, 0.015


@dataclass(frozen=True)
class Photographed:
    article_ids: Sequence[str]
    styles: Sequence[str]
    vectors: Vectors


def learn(outcomes: Floats, categories: Sequence[str | None], photographed: Photographed) -> SizeModel:
    """A row and a category for each article with a buyer, the photographed ones first."""
    count = len(photographed.article_ids)
    names = sorted(set(filter(None, categories)))
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    category = np.array([numbers.get(name, -1) for name in categories])
    rates = teacher.base_rates(outcomes, category)
    usual = np.vstack([rates.categories, rates.shop])[category]
    summary = Summary(
        articles=len(outcomes),
        articles_with_photos=count,
        buyers=int(outcomes.sum()),
        usual=rates.shop.tolist(),
        categories=dict(zip(names, rates.categories.tolist(), strict=True)),
    )
    model = SizeModel(summary, _prior(usual, np.zeros_like(usual), outcomes)[0], None)
    if (styles := len(set(photographed.styles))) < FOLDS:
        return model

    outcomes, usual, confidence = outcomes[:count], usual[:count], rates.confidence[:count]
    category = category[:count]
    labels = teacher.labels(model.without_photos(usual), outcomes, usual, confidence)
    net = _student(photographed, category, len(names), labels, confidence)
    hints = net.hints(photographed.article_ids, photographed.vectors, category)
    (prior, aided), (_, unaided) = (_prior(usual, each, outcomes) for each in (hints, 0 * hints))
    summary.photo_evidence = round(aided - unaided, 1)
    # Colourways repeat one style's evidence.
    enough = ENOUGH_EVIDENCE * count / styles + ENOUGH_PER_ARTICLE * min(count, ARTICLES_FOR_A_PRIOR)
    return replace(model, net=replace(net, prior=prior)) if aided - unaided >= enough else model


def _prior(usual: Floats, hints: Floats, outcomes: Floats) -> tuple[Prior, float]:
    sample = np.random.default_rng(0).permutation(len(outcomes))[:ARTICLES_FOR_A_PRIOR]
    return fit_prior(usual[sample], hints[sample], outcomes[sample])


def _student(
    photographed: Photographed,
    category: NDArray[np.intp],
    categories: int,
    labels: Floats,
    confidence: Floats,
) -> SizeNet:
    """A style's colourways share a fold, or the student would look better than it is on new styles."""
    fold = np.unique(fingerprints(photographed.styles), return_inverse=True)[1] % FOLDS
    typical = _typical_looks(photographed.vectors, category, categories)
    vectors = apart(photographed.vectors, typical[category])
    student = train(vectors, labels, confidence, fold)
    spread = np.maximum(student.predict(vectors, fold).std(0), 1e-9)
    prints = fingerprints(photographed.article_ids)
    order = prints.argsort()
    scaled = student._replace(heads=student.heads / spread)
    return SizeNet(scaled, typical, prints[order], fold[order].astype(np.int8), Prior(START))


def _typical_looks(vectors: Vectors, category: NDArray[np.intp], categories: int) -> Vectors:
    """Each category's mean, drawn towards the shop's, which comes last."""
    known, shop = category >= 0, vectors.mean(0)
    excess = np.zeros((categories + 1, vectors.shape[1]), np.float32)
    np.add.at(excess, category[known], vectors[known] - shop)
    articles = np.bincount(category[known], minlength=len(excess)) + teacher.FEWEST_SHOP_ARTICLES
    typical: Vectors = (shop + excess / articles[:, None]).astype(np.float32)
    return typical
