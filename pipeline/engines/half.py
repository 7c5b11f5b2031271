"""Half precision for the GPU engines, written into the network as casts."""

from typing import cast

import torch
from timm.layers.grn import GlobalResponseNorm
from timm.models.convnext import ConvNeXtBlock
from torch import Tensor, nn

from pipeline.model.encoder import PhotoEncoder
from pipeline.model.surgery import replace_modules


class InPrecision(nn.Module):
    def __init__(self, inner: nn.Module, dtype: torch.dtype) -> None:
        super().__init__()
        self.inner = inner
        self.dtype = dtype

    def forward(self, x: Tensor) -> Tensor:
        return cast(Tensor, self.inner(x.to(self.dtype)))


def use_half_precision(photo: PhotoEncoder, dtype: torch.dtype) -> None:
    """Run the convolutions and matrix products in `dtype`.

    Norms and the residual sum stay in float32. Late in a ConvNeXt a few channels are so large that
    their squares overflow float16, and the output turns constant with no error.
    """

    def with_cast(_: str, module: nn.Module) -> nn.Module:
        if isinstance(module, nn.Conv2d | nn.Linear):
            return InPrecision(module.to(dtype), dtype)
        if isinstance(module, nn.LayerNorm | GlobalResponseNorm | ConvNeXtBlock):
            return InPrecision(module, torch.float32)
        return module

    replace_modules(photo.backbone, with_cast)
