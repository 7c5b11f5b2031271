"""The ONNX graph that TensorRT builds from. Needs neither TensorRT nor a GPU."""

from pathlib import Path

import torch

from pipeline.engines.half import use_half_precision
from pipeline.engines.onnx_export import export_onnx
from pipeline.model.folder import Model
from pipeline.model.weights import load_encoder


def export_half_graph(model: Model, path: Path) -> None:
    """TensorRT 11 has no precision flags: it runs each layer in the type that the graph gives it."""
    photo = load_encoder(model).photo
    use_half_precision(photo, torch.float16)
    export_onnx(photo, torch.zeros(2, model.spec.height, model.spec.width, 3, dtype=torch.uint8), (0,), path)
