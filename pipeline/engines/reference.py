"""Plain float32 torch on the CPU: the definition that the other engines are measured against."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from pipeline.engines.base import encode_readable, try_read_pixels
from pipeline.model.folder import Floats, Model
from pipeline.model.weights import load_encoder
from pipeline.photos.decode import PhotoError
from pipeline.photos.pixels import Pixels


class ReferenceEngine:
    batch_size = 8
    lanes = 2  # one decodes while the other has the network

    def __init__(self, model: Model) -> None:
        self._encoder = load_encoder(model)
        self._network_turn = threading.Lock()

    def encode(self, photos: Sequence[bytes]) -> list[Floats | PhotoError]:
        return encode_readable([try_read_pixels(p, self._encoder.spec.size) for p in photos], self._run)

    @torch.inference_mode()
    def fuse(self, features: Floats) -> Floats:
        return np.asarray(self._encoder.fusion(torch.from_numpy(features)).numpy())

    @torch.inference_mode()
    def _run(self, pixels: Pixels) -> Floats:
        with self._network_turn:
            return np.asarray(self._encoder.photo(torch.from_numpy(pixels)).numpy())


def load(model: Model, cache: Path) -> ReferenceEngine:
    return ReferenceEngine(model)
