"""From the features of an article's photos to attribute tags with calibrated confidences. Needs no torch.

Tags do not come from the embedding, which keeps too little of what tells brands apart, and hides the source.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from infra.errors import FashionDNAError
from pipeline.model.folder import Floats, Model

LABELS_FILE = "labels.json"
SOURCES_FILE = "sources.json"
HEADS_FILE = "heads.safetensors"
MOST_TAGS = 32
# An attribute's best value is listed from the first confidence up, and its other values from the second.
BEST_VALUE_FLOOR = 0.02
OTHER_VALUE_FLOOR = 0.15
_ROWS_AT_ONCE = 128


class Seen(NamedTuple):
    """What the tagger is told of an article."""

    photos: Floats  # [photos, features]
    source: str | None


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))


def likeness(points: Floats, landmarks: Floats, lengths: Floats) -> Floats:
    """[points, landmarks] of exp(-squared distance). `lengths` are the landmarks' squared lengths."""
    return np.asarray(np.exp(2 * (points @ landmarks.T) - squared_lengths(points)[:, None] - lengths))


def squared_lengths(points: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", points, points))


@dataclass(frozen=True)
class Heads:
    """A label's score is a weighted sum of an article's likeness to some training articles, the landmarks."""

    mean: Floats  # [features]
    scale: Floats  # [features]
    landmarks: Floats  # [landmarks, features], less the mean and scaled
    weight: Floats  # [labels, landmarks]
    bias: Floats  # [labels]
    wording: Floats
    """[sources + 1, labels]: 1 for a source's own words, and less for others. The last row is for any other source.

    One source's "Tees" and another's "Topwear" are both true of a T-shirt, and a shop wants its own.
    """


@dataclass(frozen=True)
class Tagger:
    labels: list[tuple[str, str]]
    """(attribute, value), with an attribute's labels side by side."""
    sources: list[str]
    heads: Heads

    @classmethod
    def of(cls, model: Model) -> Self | None:
        """None for a model that was trained on no labels, as the starter."""
        if not (model.path / LABELS_FILE).exists():
            return None
        try:
            values, sources = (
                json.loads((model.path / name).read_bytes()) for name in (LABELS_FILE, SOURCES_FILE)
            )
            arrays: dict[str, Any] = load_file(model.path / HEADS_FILE)
            return cls([(name, value) for name in values for value in values[name]], sources, Heads(**arrays))
        except (OSError, ValueError, TypeError, SafetensorError) as error:
            raise FashionDNAError(f"Cannot read the tagger of model {model.version}: {error}") from error

    def save(self, folder: Path) -> None:
        values = {name: [value for _, value in self.labels[span]] for name, span in self.spans.items()}
        for name, document in (LABELS_FILE, values), (SOURCES_FILE, self.sources):
            (folder / name).write_text(json.dumps(document, indent=1) + "\n")
        arrays = {each.name: np.ascontiguousarray(getattr(self.heads, each.name)) for each in fields(Heads)}
        (folder / HEADS_FILE).write_bytes(save(arrays))

    def tags(self, articles: Sequence[Seen]) -> list[list[dict[str, Any]]]:
        """For each article, a few {name, value, confidence}, best first."""
        return [
            tags
            for start in range(0, len(articles), _ROWS_AT_ONCE)
            for tags in self._shortlists(self.confidences(articles[start : start + _ROWS_AT_ONCE]))
        ]

    def confidences(self, articles: Sequence[Seen]) -> Floats:
        """[articles, labels]"""
        return sigmoid(self.scores(articles, slice(None)) + self.heads.bias)

    def scores(self, articles: Sequence[Seen], labels: slice) -> Floats:
        sources = [self._source_numbers.get(each.source, -1) for each in articles]
        scores = self.likenesses(articles) @ self.heads.weight[labels].T
        return np.asarray(scores * self.heads.wording[sources, labels])

    def likenesses(self, articles: Sequence[Seen]) -> Floats:
        """[articles, landmarks]"""
        points = (np.stack([each.photos.mean(0) for each in articles]) - self.heads.mean) * self.heads.scale
        return likeness(points, self.heads.landmarks, self._lengths)

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Each attribute's labels."""
        spans: dict[str, slice] = {}
        for number, (name, _) in enumerate(self.labels):
            spans[name] = slice(spans[name].start if name in spans else number, number + 1)
        return spans

    @cached_property
    def _source_numbers(self) -> dict[str | None, int]:
        return {name: number for number, name in enumerate(self.sources)}

    @cached_property
    def _lengths(self) -> Floats:
        return squared_lengths(self.heads.landmarks)

    def _shortlists(self, confidences: Floats) -> list[list[dict[str, Any]]]:
        best = np.stack([confidences[:, span].argmax(1) + span.start for span in self.spans.values()], axis=1)
        shortlists = []
        for row, its_best in zip(confidences, best, strict=True):
            firsts = its_best[row[its_best] >= BEST_VALUE_FLOOR]
            others = np.setdiff1d(np.flatnonzero(row >= OTHER_VALUE_FLOOR), firsts, assume_unique=True)
            chosen = np.concatenate([_by_confidence(firsts, row), _by_confidence(others, row)])[:MOST_TAGS]
            shortlists.append([self._tag(label, row) for label in _by_confidence(chosen, row).tolist()])
        return shortlists

    def _tag(self, label: int, confidences: Floats) -> dict[str, Any]:
        name, value = self.labels[label]
        return {"name": name, "value": value, "confidence": round(float(confidences[label]), 4)}


def _by_confidence(labels: NDArray[np.intp], confidences: Floats) -> NDArray[np.intp]:
    return labels[np.argsort(-confidences[labels], kind="stable")]
