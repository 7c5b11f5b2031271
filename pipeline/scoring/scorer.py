"""What a scorer implements. The same two pure functions serve the stream and the `show` commands."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from schemas.topics import Topic

Fit = TypeVar("Fit")


class Event(NamedTuple):
    """What a scorer sees of a feedback event."""

    occurred_at: datetime  # has a zone
    kind: str
    quantity: int
    fit: str | None


@dataclass(slots=True)
class Subject:
    """An article to score. It has a state, an embedding, or both."""

    article_id: str
    state: bytes | None
    embedding: NDArray[np.float32] | None  # of the fit's model version
    attributes: Mapping[str, Sequence[str]]  # empty where there is no embedding
    source: str | None = None


class Scorer(ABC, Generic[Fit]):
    """Holds nothing itself, reads no clock, and imports nothing heavier than numpy and scipy."""

    name: str  # of its service, its consumer group, its command and its fit
    topic: Topic

    @abstractmethod
    def count(self, state: bytes | None, events: Sequence[Event]) -> bytes | None:
        """One article's state after more of its events, each of which comes exactly once.

        The result must not depend on their order or on how they are split over calls, and must stay
        well under 1 MB. It is kept across fits and model versions. None while no event has mattered.
        """

    @abstractmethod
    def load(self, fit: bytes) -> Fit:
        """Reads what the scorer's `refit` wrote. Raises FashionDNAError for a format that it does not know."""

    @abstractmethod
    def score(self, fit: Fit, version: str, subjects: Sequence[Subject]) -> Sequence[BaseModel]:
        """A record of `topic` for each of up to a few thousand articles. `version` is the fit's."""
