"""The machine's matrix-multiply limit, and how much arithmetic a network asks of it."""

import platform
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from pipeline.model.encoder import PhotoEncoder
from pipeline.model.spec import Spec


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    fields = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    flags = fields.get("flags", "").split()
    units = [flag for flag in ("avx2", "avx512_vnni", "avx512_bf16", "amx_int8") if flag in flags]
    return " ".join([fields.get("model name", platform.processor()), *units])


def operations_per_photo(spec: Spec) -> int:
    """Multiplications and additions in the convolutions and matrix products."""
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        PhotoEncoder(spec).backbone.forward_features(torch.zeros(1, 3, spec.height, spec.width))
    return int(counter.get_total_flops())


@cache
def float_limits(device: torch.device) -> dict[torch.dtype, float]:
    """Operations a second in a large product of two matrices."""
    side = 1024 if device.type == "cpu" else 8192

    def multiply(matrix: torch.Tensor) -> float:
        return float((matrix @ matrix)[0, 0])  # reading a value waits for a GPU

    matrices = (torch.randn(side, side, dtype=d, device=device) for d in (torch.float32, torch.bfloat16))
    return {matrix.dtype: 2 * side**3 / _best_seconds(partial(multiply, matrix)) for matrix in matrices}


def int8_limit() -> float:
    """The same in integers. OpenVINO's kernel is the faster on AVX2, and torch's with VNNI."""
    import openvino as ov
    from openvino import opset13 as ops

    side = 2048
    matrix = torch.randint(-63, 64, (side, side), dtype=torch.int8)
    levels = ops.parameter([side, side], np.uint8)
    source, kernel = (
        ops.multiply(ops.convert(node, np.float32), np.float32(0.01))
        for node in (levels, ops.constant(matrix.numpy()))
    )
    product = ops.reduce_mean(ops.matmul(source, kernel, False, True), [1])
    config = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_HYPER_THREADING": True}
    compiled = ov.Core().compile_model(ov.Model([product], [levels]), "CPU", config)
    kernels = partial(compiled, np.ones((side, side), np.uint8)), partial(torch._int_mm, matrix, matrix)
    return 2 * side**3 / min(map(_best_seconds, kernels))


def _best_seconds(work: Callable[[], object]) -> float:
    seconds: list[float] = []
    while len(seconds) < 2 or sum(seconds) < 1:
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)
