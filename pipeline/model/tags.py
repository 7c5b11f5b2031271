"""From a trained model's embeddings to attribute tags with calibrated confidences. Needs no torch."""

import json
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from infra.errors import FashionDNAError
from pipeline.model.folder import Floats, Model

LABELS_FILE = "labels.json"
HEADS_FILE = "heads.safetensors"
MOST_TAGS = 32
# An attribute's best value is listed from the first confidence up, and its other values from the second.
BEST_VALUE_FLOOR = 0.02
OTHER_VALUE_FLOOR = 0.15
_ROWS_AT_ONCE = 128


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))


@dataclass(frozen=True)
class Heads:
    weight: Floats  # [labels, 128]
    bias: Floats
    # A small network that guesses which source's articles an embedding looks like.
    wording_hidden: Floats
    wording_hidden_bias: Floats
    wording_out: Floats  # [sources, hidden]
    wording_out_bias: Floats
    vocabularies: NDArray[np.bool_]  # [sources, labels]
    # Platt scaling, for each label.
    slope: Floats
    offset: Floats


@dataclass(frozen=True)
class Tagger:
    labels: list[tuple[str, str]]
    """(attribute, value), with an attribute's labels side by side."""
    heads: Heads

    @classmethod
    def of(cls, model: Model) -> Self | None:
        """None for a model that was trained on no labels, as the starter."""
        if not (model.path / LABELS_FILE).exists():
            return None
        try:
            values = json.loads((model.path / LABELS_FILE).read_bytes())
            arrays: dict[str, Any] = load_file(model.path / HEADS_FILE)
            return cls([(name, value) for name in values for value in values[name]], Heads(**arrays))
        except (OSError, ValueError, TypeError, SafetensorError) as error:
            raise FashionDNAError(f"Cannot read the tagger of model {model.version}: {error}") from error

    def save(self, folder: Path) -> None:
        values = {name: [value for _, value in self.labels[span]] for name, span in self.spans.items()}
        (folder / LABELS_FILE).write_text(json.dumps(values, indent=1) + "\n")
        arrays = {each.name: np.ascontiguousarray(getattr(self.heads, each.name)) for each in fields(Heads)}
        (folder / HEADS_FILE).write_bytes(save(arrays))

    def tags(self, embeddings: Floats) -> list[list[dict[str, Any]]]:
        """For each of [n, 128] embeddings, a few {name, value, confidence}, best first."""
        return [
            tags
            for start in range(0, len(embeddings), _ROWS_AT_ONCE)
            for tags in self._shortlists(self.confidences(embeddings[start : start + _ROWS_AT_ONCE]))
        ]

    def confidences(self, embeddings: Floats) -> Floats:
        """[n, labels]"""
        return sigmoid(self.logits(embeddings) * self.heads.slope + self.heads.offset)

    def logits(self, embeddings: Floats) -> Floats:
        """Before calibration: the odds that a label is true, and is the word that the article's shop would use.

        One source's "Tees" and another's "Topwear" are both true of a T-shirt, and training holds
        neither against the other. Without the second factor a shop would get its tags in mixed wordings.
        """
        heads = self.heads
        logits = np.asarray(embeddings, np.float32) @ heads.weight.T + heads.bias
        if len(heads.vocabularies) == 1:
            return logits
        hidden = np.maximum(embeddings @ heads.wording_hidden.T + heads.wording_hidden_bias, 0)
        scores = hidden @ heads.wording_out.T + heads.wording_out_bias
        likeness = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -30)).astype(np.float32)
        uses_label, uses_attribute = self._usage
        # Among the sources that give the attribute at all, so that a source without colours still gets them.
        share = (likeness @ uses_label) / (likeness @ uses_attribute).repeat(self._sizes, axis=1)
        share = share.clip(1e-6, 1)
        return np.asarray(np.log(share) - np.log(1 - share + np.exp(-logits.clip(-30, 30))))

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Each attribute's labels."""
        spans: dict[str, slice] = {}
        for number, (name, _) in enumerate(self.labels):
            spans[name] = slice(spans[name].start if name in spans else number, number + 1)
        return spans

    @cached_property
    def _sizes(self) -> list[int]:
        return [span.stop - span.start for span in self.spans.values()]

    @cached_property
    def _usage(self) -> tuple[Floats, Floats]:
        uses = self.heads.vocabularies.astype(np.float32)
        return uses, np.stack([uses[:, span].max(1) for span in self.spans.values()], axis=1)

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
