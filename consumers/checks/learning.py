"""Learning from the catalogue what its attribute values look like."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from threadpoolctl import threadpool_limits

from consumers.checks.discriminant import (
    CALIBRATION_EXAMPLES,
    FEWEST_EXAMPLES,
    FOLDS,
    Discriminant,
    Floats,
    Numbers,
    fit_discriminant,
)
from consumers.checks.labelled import BRAND_KEY, Labelled, same_value
from consumers.checks.looks import Attribute, Looks, Summary
from schemas.records import DIMENSIONS

FEWEST_ARTICLES = 10
MOST_ATTRIBUTES = 40
MOST_VALUES = 3000
MOST_EXAMPLES = 200_000
LONGEST_VALUE = 100
# Where fewer of an attribute's values are shared by several articles, it is free text or an id.
LEAST_SHARED = 0.3
# An attribute that this share of all articles has is asked even of a source that never gives it.
UNIVERSAL = 0.75


@dataclass
class _Examples:
    """One attribute's (article, value) pairs, as numbers: a large catalogue has millions."""

    name: str = ""
    sources: set[str] = field(default_factory=set)
    rows: "array[int]" = field(default_factory=lambda: array("i"))
    labels: "array[int]" = field(default_factory=lambda: array("i"))
    numbers: dict[str, int] = field(default_factory=dict)
    spellings: list[str] = field(default_factory=list)

    def add(self, row: int, value: str) -> None:
        label = self.numbers.setdefault(same_value(value), len(self.numbers))
        if label == len(self.spellings):
            self.spellings.append(value)
        self.rows.append(row)
        self.labels.append(label)


def learn_looks(articles: Iterable[Labelled]) -> Looks:
    """Never fails: from too few articles it learns nothing."""
    flat, fold_list = bytearray(), []
    describing: set[str] = set()
    examples: defaultdict[str, _Examples] = defaultdict(_Examples)
    for row, article in enumerate(articles):
        flat += article.vector.tobytes()
        fold_list.append(article.fold)
        for key, claim in article.claims.items():
            examples[key].name = examples[key].name or claim.name
            examples[key].sources.add(article.source)
            describing.add(article.source)
            for value in claim.values:
                if len(value) <= LONGEST_VALUE:
                    examples[key].add(row, value)
    vectors, folds = np.frombuffer(flat, np.float32).reshape(-1, DIMENSIONS), np.array(fold_list, np.intp)
    looks = Looks(Summary(fitted_at=datetime.now(UTC), articles=len(folds), attributes={}), {}, {})
    with threadpool_limits(1):  # many small solves, which threads slow down on a busy machine
        for key in sorted(examples, key=lambda key: (key != BRAND_KEY, -len(examples[key].rows))):
            if learnt := _learn(examples[key], vectors, folds, describing):
                looks.summary.attributes[key], looks.values[key], looks.presence[key] = learnt
            if len(looks.values) == MOST_ATTRIBUTES:
                break
    return looks


def _learn(
    examples: _Examples, vectors: Floats, folds: Numbers, sources: set[str]
) -> tuple[Attribute, Discriminant, Discriminant] | None:
    rows, labels = np.array(examples.rows, np.intp), np.array(examples.labels, np.intp)
    present = np.isin(np.arange(len(folds)), rows)
    counts = np.bincount(labels)
    # A value of one style alone, such as its description, is never seen by the fit that judges that style.
    spread = np.bincount(np.unique(labels * FOLDS + folds[rows]) // FOLDS)
    shared = np.flatnonzero((counts >= FEWEST_EXAMPLES) & (spread > 1))
    if present.sum() < FEWEST_ARTICLES or counts[shared].sum() < LEAST_SHARED * len(rows):
        return None
    common = shared[np.argsort(-counts[shared], kind="stable")[:MOST_VALUES]]
    renumbered = np.full(len(counts), -1)
    renumbered[common] = np.arange(len(common))
    chance = np.random.default_rng(0).random(len(folds))
    kept = np.flatnonzero((renumbered[labels] >= 0) & (chance[rows] * len(rows) < MOST_EXAMPLES))
    rows, labels = rows[kept], renumbered[labels[kept]]
    values = fit_discriminant(vectors[rows], folds[rows], labels, len(common))

    some = np.unique(rows)[:: len(rows) // CALIBRATION_EXAMPLES + 1]
    guesses = values.chances(vectors[some], folds[some]).argmax(1)
    accuracy, baseline = (
        round(float(np.isin(some * len(common) + guess, rows * len(common) + labels).mean()), 3)
        for guess in (guesses, 0)
    )
    attribute = Attribute(
        name=examples.name,
        values=[examples.spellings[label] for label in common],
        articles=int(present.sum()),
        foreign_to=sources - examples.sources if present.mean() < UNIVERSAL else set(),
        accuracy=accuracy,
        baseline=baseline,
    )
    return attribute, values, fit_discriminant(vectors, folds, present.astype(np.intp), 2)
