"""The networks that the GPU engines run, as far as a CPU can check them."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from platformdirs import user_cache_path

from benchmarks.seeded import drawn_photos
from pipeline.engines.half import use_half_precision
from pipeline.engines.onnx_export import INPUT
from pipeline.engines.tensorrt_graph import export_half_graph
from pipeline.model.starter import starter_model
from pipeline.model.weights import load_encoder
from pipeline.photos.pixels import read_pixels


@pytest.fixture(scope="module")
def starter():
    """Only trained weights have the huge activations that break half precision."""
    return starter_model(user_cache_path("fashiondna"))


@pytest.fixture(scope="module")
def pixels(starter):
    return torch.from_numpy(np.stack([read_pixels(photo, starter.spec.size) for photo in drawn_photos(3)]))


@torch.no_grad()
def worst_cosine(model, pixels, features):
    encoder = load_encoder(model)
    return (encoder.fusion(features[:, None]) * encoder(pixels[:, None])).sum(1).min()


def test_the_graph_for_tensorrt_is_half_precision_with_float32_norms_and_right(starter, pixels, tmp_path):
    import onnx  # after `pipeline` has switched telemetry off
    import onnxruntime

    path = tmp_path / "photo.onnx"
    export_half_graph(starter, path)
    onnx.checker.check_model(path, full_check=True)  # TensorRT, too, refuses operands of mixed types
    graph = onnx.load(path, load_external_data=False).graph
    types = {value.name: value.type.tensor_type.elem_type for value in graph.value_info}

    def input_types(operator):
        return {types[node.input[0]] for node in graph.node if node.op_type == operator}

    assert input_types("Conv") == input_types("Gelu") == {onnx.TensorProto.FLOAT16}
    assert input_types("LayerNormalization") == {onnx.TensorProto.FLOAT}
    # TensorRT accepts uint8 only as an input that is cast at once.
    assert {node.op_type for node in graph.node if INPUT in node.input} == {"Cast"}
    (features,) = onnxruntime.InferenceSession(path).run(None, {INPUT: pixels.numpy()})
    assert features.dtype == np.float32
    assert worst_cosine(starter, pixels, torch.from_numpy(features)) > 0.999


@torch.no_grad()
def test_bfloat16_keeps_the_starter_within_the_parity_bound(starter, pixels):
    photo = load_encoder(starter).photo
    use_half_precision(photo, torch.bfloat16)
    assert worst_cosine(starter, pixels[:1], photo(pixels[:1])) > 0.995


def test_the_triton_kernel_compiles_for_an_h100(tmp_path, monkeypatch):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    from pipeline.engines.depthwise_norm import depthwise_norm_kernel

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    constants = {"height": 56, "width": 40, "channels": 96, "side": 7, "eps": 1e-6}
    constants |= {"block_pixels": 32, "block_channels": 128}
    kinds = ["*bf16", *["*fp32"] * 4, "*bf16", "i32", *["constexpr"] * len(constants)]
    signature = dict(zip(depthwise_norm_kernel.arg_names, kinds, strict=True))
    source = triton.compiler.ASTSource(depthwise_norm_kernel, signature, constants)
    assert triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]


def test_the_fused_network_traces_whole_and_matches_under_tritons_interpreter(tiny):
    pytest.importorskip("triton")
    program = """
import sys, torch
from pathlib import Path
from pipeline.engines.cuda import tune
from pipeline.model.folder import Model
from pipeline.model.weights import load_encoder
torch.set_grad_enabled(False)
photo = load_encoder(Model.open(Path(sys.argv[1]))).photo
for name, parameter in photo.named_parameters():
    if parameter.dim() == 1:  # biases and gains start at 0 and 1, where a mix-up would not show
        parameter += 0.2 * torch.randn_like(parameter)
pixels = torch.randint(0, 256, (2, 96, 64, 3), dtype=torch.uint8)
expected, strides = photo(pixels), []
tune(photo, torch.float32, lambda block, stride: strides.append(stride) or True)
features = torch.compile(photo, backend="aot_eager", fullgraph=True)(pixels)
print(strides, (features - expected).abs().max().item() < 1e-3)
"""
    environment = os.environ | {"TRITON_INTERPRET": "1"}  # read when Triton is imported
    output = subprocess.check_output([sys.executable, "-c", program, tiny.path], env=environment, text=True)
    assert output == "[4, 8, 16, 32] True\n"
