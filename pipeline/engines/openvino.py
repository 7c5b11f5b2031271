"""The CPU engine. Each core decodes a photo and runs the network on it, and waits for no other core."""

import functools
import hashlib
import platform
import threading
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import openvino as ov

from pipeline.engines.base import encode_readable, try_read_pixels
from pipeline.engines.hardware import usable_cores
from pipeline.model.cache import build_once, run_in_child
from pipeline.model.folder import Floats, Model
from pipeline.photos.decode import PhotoError

# Raise it when the export changes, so that cached graphs are made again.
EXPORT_REVISION = 2

FIRST_CALL = threading.Lock()


class OpenVinoEngine:
    batch_size = 1

    def __init__(self, model: Model, graphs: Path, precision: str) -> None:
        self.precision = precision
        self.lanes = usable_cores()
        self._size = model.spec.size
        core = ov.Core()
        self._photo = _Network(
            core, graphs / "photo.xml", self.lanes, "bf16" if precision == "bf16" else "f32"
        )
        self._fusion = _Network(core, graphs / "fusion.xml", 1, "f32")

    def encode(self, photos: Sequence[bytes]) -> list[Floats | PhotoError]:
        return encode_readable([try_read_pixels(photo, self._size) for photo in photos], self._photo)

    def fuse(self, features: Floats) -> Floats:
        return self._fusion(features)


class _Network:
    """A compiled graph that `streams` threads can run at once, on one core each."""

    def __init__(self, core: Any, graph: Path, streams: int, precision: str) -> None:
        config = {
            "NUM_STREAMS": streams,
            "INFERENCE_NUM_THREADS": streams,
            "INFERENCE_PRECISION_HINT": precision,
            "ENABLE_HYPER_THREADING": True,
            # The cores are shared with Kafka and intake, and a pinned thread cannot step aside.
            "ENABLE_CPU_PINNING": False,
        }
        compiled = _compile_once(core, graph, config)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(streams):
            self._idle.put(compiled.create_infer_request())
        # The bindings fill a static table on first use. Two threads that get there together deadlock,
        # one holding the table's guard and the other the GIL, so the first call is made alone.
        source = compiled.input()
        shape = [max(side.min_length, 1) for side in source.partial_shape]
        with FIRST_CALL:
            self(np.zeros(shape, source.element_type.to_dtype()))

    def __call__(self, batch: Any) -> Floats:
        request = self._idle.get()
        try:
            output: Floats = request.infer(batch)[0]
            return output
        finally:
            self._idle.put(request)


def _compile_once(core: Any, graph: Path, config: dict[str, Any]) -> Any:
    """Loading takes a third of the time that compiling does. OpenVINO's own cache is not written atomically."""
    processor = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    key = hashlib.sha256(repr((processor, config)).encode()).hexdigest()[:16]

    def export(folder: Path) -> None:
        blob = core.compile_model(graph, "CPU", config).export_model()
        (folder / "compiled").write_bytes(blob.getbuffer())

    folder = build_once(graph.with_name(f"{graph.stem}-{key}"), export)
    return core.import_model(BytesIO((folder / "compiled").read_bytes()), "CPU", config)


@functools.cache
def has_bfloat16() -> bool:
    return "BF16" in ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def best_precision(model: Model) -> str:
    # The int8 scheme is measured on x86 only.
    if platform.machine().lower() in ("x86_64", "amd64") and model.activation_ranges():
        return "int8"
    return "bf16" if has_bfloat16() else "f32"


def load(model: Model, cache: Path) -> OpenVinoEngine:
    precision = best_precision(model)

    def export(folder: Path) -> None:
        module = "pipeline.engines.openvino_export"
        run_in_child("convert the model for OpenVINO", module, model.path, folder, precision)

    release = ov.__version__.split("-")[0]
    name = f"{model.fingerprint}-openvino-{release}-{precision}-r{EXPORT_REVISION}"
    return OpenVinoEngine(model, build_once(cache / "engines" / name, export), precision)
