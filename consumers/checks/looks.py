"""What the catalogue's own attribute values look like, learnt from its embeddings."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from consumers.checks.discriminant import FEWEST_EXAMPLES, Discriminant, Floats, Numbers, fit_discriminant
from consumers.checks.labelled import BRAND_KEY, Labelled, same_value
from infra.errors import FashionDNAError
from schemas.records import DIMENSIONS

FIT = "checks"
FEWEST_ARTICLES = 10
MOST_ATTRIBUTES = 40
MOST_VALUES = 3000
# Where fewer of an attribute's values are shared by several articles, it is free text or an id.
LEAST_SHARED = 0.3
# An attribute that this share of all articles has is asked even of a source that never gives it.
UNIVERSAL = 0.75
# A fit is due again after this much change in the catalogue's size, or this long.
DUE_AFTER_CHANGE = 0.1
DUE_AFTER = timedelta(days=1)
_SUMMARY = "summary"


class Attribute(BaseModel):
    name: str
    values: list[str]
    articles: int
    foreign_to: set[str]  # the sources that describe their articles, but never by this
    accuracy: float  # of the best guess, on articles that were left out
    baseline: float  # of always guessing the commonest value

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {same_value(value): number for number, value in enumerate(self.values)}


class Summary(BaseModel):
    format: Literal[1] = 1
    fitted_at: datetime
    articles: int
    attributes: dict[str, Attribute]  # by key


@dataclass(frozen=True)
class Looks:
    summary: Summary
    values: dict[str, Discriminant]
    presence: dict[str, Discriminant]  # value 1: an article like this has the attribute at all

    def is_due(self, articles: int) -> bool:
        changed = abs(articles - self.summary.articles) > DUE_AFTER_CHANGE * self.summary.articles
        return changed or datetime.now(UTC) - self.summary.fitted_at > DUE_AFTER

    def to_bytes(self) -> bytes:
        arrays = {
            f"{number}.{kind}.{part}": np.ascontiguousarray(numbers)
            for number, key in enumerate(self.summary.attributes)
            for kind in ("values", "presence")
            for part, numbers in vars(getattr(self, kind)[key]).items()
        }
        return save(arrays | {_SUMMARY: np.frombuffer(self.summary.model_dump_json().encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        def discriminants(kind: str) -> dict[str, Discriminant]:
            return {
                key: Discriminant(*(arrays[f"{number}.{kind}.{part.name}"] for part in fields(Discriminant)))
                for number, key in enumerate(summary.attributes)
            }

        try:
            arrays = load(data)
            summary = Summary.model_validate_json(arrays[_SUMMARY].tobytes())
            return cls(summary, discriminants("values"), discriminants("presence"))
        except (SafetensorError, KeyError, ValidationError):
            raise FashionDNAError("the checks' fit cannot be read: run `fashiondna checks fit`") from None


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
                examples[key].add(row, value)
    vectors, folds = np.frombuffer(flat, np.float32).reshape(-1, DIMENSIONS), np.array(fold_list, np.intp)
    looks = Looks(Summary(fitted_at=datetime.now(UTC), articles=len(folds), attributes={}), {}, {})
    for key in sorted(examples, key=lambda key: (key != BRAND_KEY, -len(examples[key].rows))):
        if len(looks.values) < MOST_ATTRIBUTES and (
            learnt := _learn(examples[key], vectors, folds, describing)
        ):
            looks.summary.attributes[key], looks.values[key], looks.presence[key] = learnt
    return looks


def _learn(
    examples: _Examples, vectors: Floats, folds: Numbers, sources: set[str]
) -> tuple[Attribute, Discriminant, Discriminant] | None:
    rows, labels = np.array(examples.rows, np.intp), np.array(examples.labels, np.intp)
    present = np.isin(np.arange(len(folds)), rows)
    counts = np.bincount(labels)
    common = np.argsort(-counts, kind="stable")[: min(MOST_VALUES, int((counts >= FEWEST_EXAMPLES).sum()))]
    if present.sum() < FEWEST_ARTICLES or counts[counts >= FEWEST_EXAMPLES].sum() < LEAST_SHARED * len(rows):
        return None
    renumbered = np.full(len(counts), -1)
    renumbered[common] = np.arange(len(common))
    rows, labels = rows[renumbered[labels] >= 0], renumbered[labels][renumbered[labels] >= 0]
    values = fit_discriminant(vectors[rows], folds[rows], labels, len(common))

    some = np.unique(rows)[:: len(rows) // 2000 + 1]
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
