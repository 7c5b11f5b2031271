"""torch on an NVIDIA GPU: bfloat16, channels-last, compiled, and replayed as CUDA graphs."""

import copy
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from timm.models.convnext import ConvNeXtBlock
from torch import Tensor, nn
from triton.testing import do_bench

from pipeline.engines.depthwise_norm import DepthwiseNorm
from pipeline.engines.gpu import BATCH_SIZES, GpuEngine
from pipeline.engines.half import use_half_precision
from pipeline.model.encoder import PhotoEncoder
from pipeline.model.folder import Model
from pipeline.model.weights import load_encoder

# Says whether to fuse the blocks of a stage, given the first of them and the stage's stride.
FusionRule = Callable[[ConvNeXtBlock, int], bool]


def load(model: Model, cache: Path) -> GpuEngine:
    # By default compiled kernels go to the temporary folder, and a reboot costs minutes of compiling.
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache / "engines" / "inductor")
    torch.backends.cudnn.benchmark = True
    # Each version compiles a shape for each batch size, and by default torch stops compiling after eight.
    torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit
    device = torch.device("cuda")
    dtype = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    encoder = load_encoder(model)
    photo = encoder.photo.to(device)
    tune(photo, dtype, partial(_fused_is_faster, model, dtype))
    compiled = torch.compile(photo, dynamic=False)

    def bind(pixels: Tensor) -> Callable[[], Tensor]:
        return partial(compiled, pixels)

    return GpuEngine(encoder, bind, device)


def tune(photo: PhotoEncoder, dtype: torch.dtype, should_fuse: FusionRule) -> None:
    """The compiler fuses each MLP's bias with its GELU, but cannot fuse a convolution with a norm."""
    photo.to(memory_format=torch.channels_last)
    for number, stage in enumerate(photo.backbone.stages):
        blocks = [block for block in stage.modules() if isinstance(block, ConvNeXtBlock)]
        if isinstance(blocks[0].norm, nn.LayerNorm) and should_fuse(blocks[0], 4 * 2**number):
            for block in blocks:
                block.conv_dw, block.norm = DepthwiseNorm(block.conv_dw, block.norm, dtype), nn.Identity()
    use_half_precision(photo, dtype)


@torch.no_grad()
def _fused_is_faster(model: Model, dtype: torch.dtype, block: ConvNeXtBlock, stride: int) -> bool:
    """Whether our kernel beats cuDNN and a LayerNorm depends on the GPU and the stage, so time both."""
    channels = block.conv_dw.in_channels
    shape = (BATCH_SIZES[-1], model.spec.height // stride, model.spec.width // stride, channels)
    x = torch.randn(shape, dtype=dtype, device="cuda").permute(0, 3, 1, 2)
    fused = DepthwiseNorm(block.conv_dw, block.norm, dtype)
    conv = copy.deepcopy(block.conv_dw).to(dtype)

    def apart() -> Tensor:
        return nn.functional.layer_norm(conv(x).permute(0, 2, 3, 1), (channels,))

    return bool(do_bench(partial(fused, x)) < do_bench(apart))
