"""A torch module as an ONNX file, which OpenVINO and TensorRT both start from."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

INPUT = "input"
OUTPUT = "output"
OPSET = 20  # the first with Gelu as one operator


def export_onnx(module: nn.Module, example: Tensor, free_axes: Sequence[int], path: Path) -> None:
    """The example must be longer than 1 along each free axis, or the exporter fixes that axis."""
    torch.onnx.export(
        module.eval(),
        (example,),
        path,
        input_names=[INPUT],
        output_names=[OUTPUT],
        dynamic_shapes=(dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC),),
        opset_version=OPSET,
        dynamo=True,
        external_data=True,  # one protobuf file holds 2 GiB at most
        verbose=False,
    )
