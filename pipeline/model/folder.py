"""A model on disk: JSON, safetensors and JPEG, so that opening one runs no code. Needs no torch."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from infra.errors import FashionDNAError
from pipeline.model.spec import Spec

FORMAT = 1
SPEC_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
GOLDEN_FILE = "golden.safetensors"
RANGES_FILE = "ranges.safetensors"

Floats = NDArray[np.float32]


def fingerprint(spec: Spec, weights: Mapping[str, Floats]) -> str:
    digest = hashlib.sha256(json.dumps([FORMAT, asdict(spec)], sort_keys=True).encode())
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].data)
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Model:
    path: Path
    version: str
    fingerprint: str
    """A hash of the spec and the weights: equal fingerprints give comparable embeddings."""
    spec: Spec

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            stored = json.loads((path / SPEC_FILE).read_bytes())
            if stored["format"] != FORMAT:
                raise FashionDNAError(
                    f"The model in {path} has format {stored['format']}, and this release reads {FORMAT}"
                )
            fields: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in stored["spec"].items()}
            return cls(path, stored["version"], stored["fingerprint"], Spec(**fields))
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise FashionDNAError(f"{path} is not a model folder: {error!r}") from error

    def weights(self) -> dict[str, Floats]:
        return self._read(WEIGHTS_FILE)

    def activation_ranges(self) -> dict[str, Floats]:
        """What int8 needs to know of each layer's input. Empty for a model that was not calibrated."""
        return self._read(RANGES_FILE) if (self.path / RANGES_FILE).exists() else {}

    def golden(self) -> tuple[list[list[bytes]], Floats]:
        """A few articles' photos, and the embeddings that the float32 network gave them."""
        stored = self._read(GOLDEN_FILE)
        embeddings = stored.pop("embeddings")
        articles: list[list[bytes]] = [[] for _ in embeddings]
        for name, photo in stored.items():
            articles[int(name.split(".")[1])].append(photo.tobytes())
        return articles, embeddings

    def _read(self, name: str) -> dict[str, Floats]:
        try:
            return load_file(self.path / name)
        except (OSError, SafetensorError) as error:
            raise FashionDNAError(f"Cannot read {self.path / name}: {error}") from error
