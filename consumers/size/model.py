"""A fitted size model: the base rates, SizeNet where photos tell something, and the priors."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import load, save

from consumers.size.beliefs import Belief
from consumers.size.counts import Floats
from consumers.size.prior import Prior
from consumers.size.student import Student, Vectors
from infra.errors import FashionDNAError

FORMAT = 1
# In standard deviations. A photo unlike any that was learned from must not make the prior certain.
STRONGEST_HINT = 3


def fingerprints(texts: Sequence[str]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def apart(vectors: Vectors, typical: Vectors) -> Vectors:
    """How articles differ from their category, at unit length. Their labels are relative to it too."""
    difference = vectors - typical
    scaled: Vectors = difference / np.linalg.norm(difference, axis=1, keepdims=True).clip(1e-3)
    return scaled


class Summary(BaseModel):
    articles: int
    articles_with_photos: int
    buyers: int
    usual: tuple[float, float]  # the shop's shares of too small and too large
    categories: dict[str, tuple[float, float]]
    # In nats: how much likelier the feedback is with hints from students that never saw it.
    photo_evidence: float | None = None


@dataclass(frozen=True)
class SizeNet:
    student: Student
    typical: Vectors  # the look of each category, and last of the shop
    taught: NDArray[np.uint64]  # the sorted fingerprints of the articles that it learned from
    folds: NDArray[np.int8]  # of each of those
    prior: Prior

    def hints(self, article_ids: Sequence[str], vectors: Vectors, category: NDArray[np.intp]) -> Floats:
        """No article's own returns are in its hint, or the update would count them twice."""
        prints = fingerprints(article_ids)
        place = np.searchsorted(self.taught, prints).clip(max=len(self.taught) - 1)
        fold = np.where(self.taught[place] == prints, self.folds[place], -1).astype(np.intp)
        predicted = self.student.predict(apart(vectors, self.typical[category]), fold)
        return predicted.clip(-STRONGEST_HINT, STRONGEST_HINT)


@dataclass(frozen=True)
class SizeModel:
    summary: Summary
    plain: Prior
    net: SizeNet | None
    listed: dict[str, str] = field(default_factory=dict)  # categories by article, for those that have none

    def numbers(self, categories: Sequence[str | None]) -> NDArray[np.intp]:
        """-1 for a category that has no base rate of its own."""
        known: dict[str | None, int] = {name: number for number, name in enumerate(self.summary.categories)}
        return np.array([known.get(name, -1) for name in categories], np.intp)

    def usual(self, category: NDArray[np.intp]) -> Floats:
        return np.array([*self.summary.categories.values(), self.summary.usual])[category]

    def without_photos(self, usual: Floats) -> Belief:
        return self.plain.belief(usual, np.zeros_like(usual))

    def to_bytes(self) -> bytes:
        summary = np.frombuffer(self.summary.model_dump_json().encode(), np.uint8)
        arrays = {"format": np.array([FORMAT]), "summary": summary, "plain": self.plain.cuts}
        arrays["listed"] = np.frombuffer(orjson.dumps(self.listed), np.uint8)
        if net := self.net:
            arrays |= net.student._asdict() | {
                "typical": net.typical,
                "taught": net.taught,
                "folds": net.folds,
                "cuts": net.prior.cuts,
            }
        return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    @classmethod
    def of(cls, saved: bytes) -> Self:
        try:
            arrays = load(saved)
        except SafetensorError:
            arrays = {}
        if not {"format", "summary", "plain", "listed"} <= arrays.keys() or arrays["format"][0] != FORMAT:
            raise FashionDNAError(
                "the size model is damaged or from another release; run `fashiondna size fit`"
            )
        net = None
        if "cuts" in arrays:
            student = Student(*(arrays[name] for name in Student._fields))
            net = SizeNet(
                student, arrays["typical"], arrays["taught"], arrays["folds"], Prior(arrays["cuts"])
            )
        summary = Summary.model_validate_json(arrays["summary"].tobytes())
        return cls(summary, Prior(arrays["plain"]), net, orjson.loads(arrays["listed"].tobytes()))
