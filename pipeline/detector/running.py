"""Finding garments in a photo, with OpenVINO."""

import threading
from typing import Self

import numpy as np
import openvino as ov

from pipeline.detector.boxes import Found, Garment, merge_guesses
from pipeline.detector.grid import on_grid
from pipeline.detector.photo import Photo
from pipeline.detector.stored import Report, unpack
from pipeline.engines.hardware import usable_cores
from pipeline.engines.openvino import FIRST_CALL, has_bfloat16

# One photo cannot keep more cores busy.
MOST_THREADS = 4
LEAST_SIDE = 3  # pixels


class Detector:
    """Safe to share between threads."""

    def __init__(self, graph: bytes, report: Report) -> None:
        self.report = report
        core = ov.Core()
        config = {
            "NUM_STREAMS": 1,
            "INFERENCE_NUM_THREADS": min(usable_cores(), MOST_THREADS),
            "INFERENCE_PRECISION_HINT": "bf16" if has_bfloat16() else "f32",
            "ENABLE_HYPER_THREADING": True,
            "ENABLE_CPU_PINNING": False,
        }
        self._request = core.compile_model(core.read_model(graph), "CPU", config).create_infer_request()
        self._lock = threading.Lock()
        with FIRST_CALL:
            self._request.infer(np.zeros((1, 28, 28, 3), np.uint8))

    @classmethod
    def load(cls, stored: bytes) -> Self:
        return cls(*unpack(stored))

    def find(self, photo: Photo, least_score: float) -> list[Found]:
        """Best first, in pixels of the original."""
        pixels = on_grid(photo.image)[None]
        with self._lock:
            guesses = self._request.infer(pixels)[0][0]
        guesses[..., 1:] *= photo.size * 2
        found = merge_guesses(guesses, least_score)
        return [each for each in found if (each.corners[2:] - each.corners[:2]).min() >= LEAST_SIDE]

    def describe(self, found: Found) -> Garment:
        left, top, right, bottom = (round(float(each)) for each in found.corners)
        box = left, top, right - left, bottom - top
        return Garment(label=self.report.labels[found.label], score=round(found.score, 4), box=box)
