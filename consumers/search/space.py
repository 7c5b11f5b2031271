"""Fashion space: one model version's articles, and what is near what."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from infra.errors import NotFoundError

Vectors = NDArray[np.float32]
# Values of one name are alternatives; different names must all hold.
Conditions = Sequence[tuple[str, str]]
# These name an article's own fields. Any other name is an attribute's.
OWN_FIELDS = ("source", "style_id")


class Card(BaseModel):
    """What a list shows of an article."""

    article_id: str
    title: str | None
    style_id: str | None
    source: str | None
    price: float | None
    url: str | None
    attributes: dict[str, list[str]]
    photo: str = Field(description="The first rendition's key. `/api/` followed by it serves the photo.")


class Hit(Card):
    score: float = Field(description="The cosine.")


def by_name(conditions: Conditions) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in conditions:
        values.setdefault(name, []).append(value)
    return values


def unknown(article_id: str) -> NotFoundError:
    return NotFoundError(f"no article {article_id!r} is searchable: it is unknown, withdrawn or on its way")


class Space(ABC):
    @abstractmethod
    def cards(self, article_ids: Sequence[str]) -> dict[str, Card]:
        """In the order asked, without those that are not searchable."""

    @abstractmethod
    def vectors(self, article_ids: Sequence[str]) -> dict[str, Vectors]:
        """Likewise."""

    @abstractmethod
    def nearest(self, vectors: Vectors, k: int, conditions: Conditions = ()) -> list[list[Hit]]:
        """For each of `vectors` [queries, 128], the best `k` that meet the conditions, best first."""

    def vector(self, article_id: str) -> Vectors:
        """Raises NotFoundError."""
        if (found := self.vectors([article_id]).get(article_id)) is None:
            raise unknown(article_id)
        return found

    def similar(self, article_id: str, k: int, conditions: Conditions = ()) -> list[Hit]:
        """The article itself is left out."""
        (hits,) = self.nearest(self.vector(article_id)[None], k + 1, conditions)
        return [hit for hit in hits if hit.article_id != article_id][:k]
