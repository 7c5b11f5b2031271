"""Converts a model folder to OpenVINO graphs. Run as a program, since it needs torch."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import openvino as ov
import torch
from torch import Tensor, nn

from pipeline.engines.int8 import FLOAT_BLOCK, Int8Conv
from pipeline.engines.onnx_export import export_onnx
from pipeline.model.encoder import Encoder, PhotoEncoder
from pipeline.model.folder import Floats, Model
from pipeline.model.surgery import replace_modules
from pipeline.model.weights import load_encoder


class ChannelNorm(nn.Module):
    """LayerNorm over axis 1, spelt out. OpenVINO would copy the tensor for timm's two transposes."""

    def __init__(self, norm: nn.LayerNorm) -> None:
        super().__init__()
        self.norm = norm

    def forward(self, x: Tensor) -> Tensor:
        centred = x - x.mean(1, keepdim=True)
        normed = centred * ((centred * centred).mean(1, keepdim=True) + self.norm.eps).rsqrt()
        return normed * self.norm.weight[:, None, None] + self.norm.bias[:, None, None]


def export(model: Model, folder: Path, precision: str) -> None:
    encoder = load_encoder(model)
    photo = _for_cpus(encoder, model.activation_ranges() if precision == "int8" else {})
    pixels = torch.zeros(1, model.spec.height, model.spec.width, 3, dtype=torch.uint8)
    _convert(photo, pixels, (), folder / "photo.xml")
    _convert(encoder.fusion, torch.zeros(2, 3, photo.width), (0, 1), folder / "fusion.xml")


def _for_cpus(encoder: Encoder, ranges: Mapping[str, Floats]) -> PhotoEncoder:
    """All convolutions: on AVX2, OpenVINO's int8 convolution is twice as fast as its int8 matrix product."""
    photo = PhotoEncoder(encoder.spec, conv_mlp=True)
    photo.load_backbone(encoder.photo.backbone.state_dict())

    def tuned(name: str, module: nn.Module) -> nn.Module:
        if isinstance(module, nn.Conv2d) and name in ranges and not name.startswith(FLOAT_BLOCK):
            return Int8Conv(module, torch.from_numpy(ranges[name]))
        return ChannelNorm(module) if isinstance(module, nn.LayerNorm) else module

    replace_modules(photo.backbone, tuned)
    return photo


def _convert(module: nn.Module, example: Tensor, free_axes: Sequence[int], path: Path) -> None:
    with TemporaryDirectory(dir=path.parent) as scratch:
        export_onnx(module, example, free_axes, Path(scratch, "graph.onnx"))
        ov.save_model(ov.Core().read_model(Path(scratch, "graph.onnx")), path, compress_to_fp16=False)


if __name__ == "__main__":
    export(Model.open(Path(sys.argv[1])), Path(sys.argv[2]), sys.argv[3])
