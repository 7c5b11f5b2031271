"""An article as the tag checks see it, from the stream or from the lake."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from consumers.checks.discriminant import FOLDS, Floats
from consumers.checks.verdicts import Attributes, Verdicts
from infra.attributes import BRAND, COLOUR, folded
from schemas.records import Tag

BRAND_KEY = "brand"
_BRAND_KEYS = [folded(name) for name in BRAND]
_COLOUR_KEYS = {folded(name) for name in COLOUR}


@lru_cache(4096)
def key_of(name: str) -> str:
    """The same for the ways in which shops spell one attribute."""
    return "colour" if folded(name) in _COLOUR_KEYS else folded(name) or name


@dataclass(frozen=True, slots=True)
class Claim:
    name: str
    values: Sequence[str]
    settled: bool  # by staff


@dataclass(frozen=True, slots=True)
class Labelled:
    article_id: str
    title: str | None
    source: str
    fold: int
    vector: Floats
    claims: dict[str, Claim]  # by key
    tags: Sequence[Tag]  # a trained model's

    @classmethod
    def of(cls, record: Mapping[str, Any], verdicts: Verdicts) -> Self:
        """From the fields of an embedding record."""
        article_id, attributes = record["article_id"], record["attributes"]
        # By style, or a style with the wrong brand would be vouched for by its own colourways.
        fold = zlib.crc32((record["style_id"] or article_id).encode()) % FOLDS
        claims = _claims(attributes, verdicts.settled(article_id, attributes))
        vector = np.asarray(record["embedding"], np.float32)
        return cls(article_id, record["title"], record["source"] or "", fold, vector, claims, record["tags"])


def _claims(attributes: Attributes, settled: Attributes) -> dict[str, Claim]:
    claims: dict[str, Claim] = {}
    for name, values in attributes.items():
        if written := [value for value in values if value.strip()]:
            claims.setdefault(key_of(name), Claim(name, written, settled=False))
    claims.update((key_of(name), Claim(name, values, settled=True)) for name, values in settled.items())
    if brand := next((key for key in _BRAND_KEYS if key in claims), None):
        claims[BRAND_KEY] = claims.pop(brand)
    return claims


def same_value(value: str) -> str:
    """The same for `ADIDAS` and `Adidas`."""
    return " ".join(value.casefold().split())
