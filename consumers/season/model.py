"""A season fit, and its file."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import orjson
from safetensors import SafetensorError, numpy

from consumers.season.curves import YEAR
from consumers.season.evidence import Shop
from consumers.season.likeness import Likeness
from consumers.season.priors import Prior
from infra.errors import FashionDNAError

FORMAT = 1
_PLAIN = "plain"


@dataclass(frozen=True)
class SeasonFit:
    shop: Shop
    likeness: Likeness | None  # None where too few articles had both photos and demand
    year: Prior
    life: Prior
    articles: int  # that it learned from
    with_photos: int

    def summary(self) -> dict[str, Any]:
        growth = self.shop.growth[-YEAR - 1 :]
        growth = growth[growth > 0]
        return {
            "articles": self.articles,
            "with_photos": self.with_photos,
            "weeks": int(np.count_nonzero(self.shop.growth)),
            "yearly_growth": round(float(growth[-1] / growth[0]) - 1, 2),
            "looks_tell_season": bool(len(self.year.weights)),
            "looks_tell_lifecycle": bool(len(self.life.weights)),
            "launches_known": self.shop.launches_known,
            "lifecycle_weeks": len(self.life.profile),
        }

    def to_bytes(self) -> bytes:
        """Safetensors, with all that is no array in one tensor of JSON."""
        plain, arrays = {"format": FORMAT, **asdict(self)}, {}
        for name, part in plain.items():
            if isinstance(part, dict):
                for key in [key for key, value in part.items() if isinstance(value, np.ndarray)]:
                    arrays[f"{name}.{key}"] = np.ascontiguousarray(part.pop(key))
        return numpy.save({**arrays, _PLAIN: np.frombuffer(orjson.dumps(plain), np.uint8)})

    @classmethod
    def of(cls, file: bytes) -> Self:
        try:
            arrays = numpy.load(file)
            parts: dict[str, Any] = orjson.loads(arrays.pop(_PLAIN).tobytes())
        except (SafetensorError, KeyError):
            parts = {}
        if parts.pop("format", None) != FORMAT:
            raise FashionDNAError(
                "the season fit is damaged or of another release: run `fashiondna season fit`"
            )
        for key, array in arrays.items():
            name, _, field = key.partition(".")
            parts[name][field] = array
        for name, kind in {"shop": Shop, "likeness": Likeness, "year": Prior, "life": Prior}.items():
            parts[name] = parts[name] and kind(**parts[name])
        return cls(**parts)
