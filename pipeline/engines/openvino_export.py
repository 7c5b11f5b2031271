"""Converts a model folder to OpenVINO graphs. Run as a program, since it needs torch."""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import openvino as ov
import torch
from torch import Tensor, nn

from pipeline.engines.onnx_export import export_onnx
from pipeline.model.folder import Model
from pipeline.model.weights import load_encoder


def export(model: Model, folder: Path) -> None:
    encoder = load_encoder(model)
    pixels = torch.zeros(1, model.spec.height, model.spec.width, 3, dtype=torch.uint8)
    _convert(encoder.photo, pixels, (), folder / "photo.xml")
    _convert(encoder.fusion, torch.zeros(2, 3, encoder.photo.width), (0, 1), folder / "fusion.xml")


def _convert(module: nn.Module, example: Tensor, free_axes: Sequence[int], path: Path) -> None:
    with TemporaryDirectory(dir=path.parent) as scratch:
        export_onnx(module, example, free_axes, Path(scratch, "graph.onnx"))
        ov.save_model(ov.Core().read_model(Path(scratch, "graph.onnx")), path, compress_to_fp16=False)


if __name__ == "__main__":
    export(Model.open(Path(sys.argv[1])), Path(sys.argv[2]))
