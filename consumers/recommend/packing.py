"""Arrays and a JSON document as one safetensors file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
import safetensors.numpy

from consumers.recommend.events import Array
from infra.errors import FashionDNAError

FORMAT = 1


class DamagedFitError(FashionDNAError):
    pass


def pack(arrays: Mapping[str, Array], details: Mapping[str, Any]) -> bytes:
    document = np.frombuffer(orjson.dumps({"format": FORMAT, **details}), np.uint8)
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return safetensors.numpy.save({**contiguous, "details": document})


def unpack(data: bytes) -> tuple[dict[str, Array], dict[str, Any]]:
    try:
        arrays = safetensors.numpy.load(data)
        details = orjson.loads(arrays.pop("details").tobytes())
    except (safetensors.SafetensorError, KeyError, ValueError):
        details = {}
    if details.pop("format", None) != FORMAT:
        raise DamagedFitError(
            "the stored fit is damaged or of another format: run `fashiondna recommend fit`"
        )
    return arrays, details
