"""The tag checks' fit: what the catalogue's own attribute values look like."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from consumers.checks.discriminant import Discriminant
from consumers.checks.labelled import same_value
from infra.errors import FashionDNAError

FIT = "checks"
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
