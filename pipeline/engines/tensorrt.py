"""TensorRT in half precision, built once for each model, GPU and TensorRT version."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tensorrt as trt
import torch
from torch import Tensor

from infra.errors import FashionDNAError
from pipeline.engines.gpu import BATCH_SIZES, GpuEngine
from pipeline.engines.onnx_export import INPUT, OUTPUT
from pipeline.engines.tensorrt_graph import export_half_graph
from pipeline.model.cache import build_once
from pipeline.model.folder import Model
from pipeline.model.weights import load_encoder

# Raise it when the graph or the profiles change, so that cached engines are built again.
BUILD_REVISION = 1
PLAN_FILE = "photo.plan"

# TensorRT keeps a pointer to its first logger for the life of the process.
_LOGGER = trt.Logger(trt.Logger.WARNING)


def load(model: Model, cache: Path) -> GpuEngine:
    gpu = re.sub(r"\W+", "-", torch.cuda.get_device_name())
    name = f"{model.fingerprint}-tensorrt-{trt.__version__}-{gpu}-r{BUILD_REVISION}"
    folder = build_once(cache / "engines" / name, partial(_build, model))
    return GpuEngine(load_encoder(model), _Plan(folder / PLAN_FILE).bind, torch.device("cuda"))


def _build(model: Model, folder: Path) -> None:
    builder = trt.Builder(_LOGGER)
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, _LOGGER)
    config = builder.create_builder_config()
    # A profile for each batch size: a CUDA graph needs a context to itself, and a context a profile.
    for size in BATCH_SIZES:
        shape = (size, model.spec.height, model.spec.width, 3)
        profile = builder.create_optimization_profile()
        profile.set_shape(INPUT, shape, shape, shape)
        config.add_optimization_profile(profile)

    with TemporaryDirectory(dir=folder) as scratch:
        graph = Path(scratch, "photo.onnx")
        export_half_graph(model, graph)
        if not parser.parse_from_file(str(graph)):
            cause = parser.get_error(0).desc() if parser.num_errors else "its log says why"
            raise FashionDNAError(f"TensorRT cannot read model {model.version}: {cause}")
        plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise FashionDNAError(f"TensorRT cannot build model {model.version}: its log says why")
    (folder / PLAN_FILE).write_bytes(plan)


class _Plan:
    def __init__(self, path: Path) -> None:
        self._runtime = trt.Runtime(_LOGGER)  # must outlive the engine
        self._engine = self._runtime.deserialize_cuda_engine(path.read_bytes())
        if self._engine is None:
            raise FashionDNAError(f"TensorRT cannot load {path}: delete its folder to have it built again")

    def bind(self, pixels: Tensor) -> Callable[[], Tensor]:
        context = self._engine.create_execution_context()
        _require(context is not None, "find GPU memory for a context")
        profile = BATCH_SIZES.index(len(pixels))
        _require(context.set_optimization_profile_async(profile, _current_stream()), "select a profile")
        _require(context.set_input_shape(INPUT, tuple(pixels.shape)), "set the input's shape")
        features = torch.empty(tuple(context.get_tensor_shape(OUTPUT)), device=pixels.device)
        _require(context.set_tensor_address(INPUT, pixels.data_ptr()), "bind the input")
        _require(context.set_tensor_address(OUTPUT, features.data_ptr()), "bind the output")
        return partial(self._launch, context, features)

    def _launch(self, context: Any, features: Tensor) -> Tensor:
        _require(context.execute_async_v3(_current_stream()), "run the network")
        return features


def _current_stream() -> int:
    return torch.cuda.current_stream().cuda_stream


def _require(succeeded: bool, step: str) -> None:
    if not succeeded:
        raise FashionDNAError(f"TensorRT could not {step}: its log says why")
