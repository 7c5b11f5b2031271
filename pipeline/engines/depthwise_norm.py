"""A ConvNeXt block's depthwise convolution and LayerNorm as one Triton kernel."""

import torch
import triton
import triton.language as tl
from torch import Tensor, nn


@triton.jit  # type: ignore[untyped-decorator]
def depthwise_norm_kernel(
    source: tl.tensor,
    taps: tl.tensor,
    bias: tl.tensor,
    gain: tl.tensor,
    shift: tl.tensor,
    target: tl.tensor,
    pixel_count: tl.tensor,
    height: tl.constexpr,
    width: tl.constexpr,
    channels: tl.constexpr,
    side: tl.constexpr,
    eps: tl.constexpr,
    block_pixels: tl.constexpr,
    block_channels: tl.constexpr,
) -> None:
    """One program has all channels of a few pixels, so it can normalise them before they leave it."""
    pixel = (tl.program_id(0) * block_pixels + tl.arange(0, block_pixels))[:, None]
    channel = tl.arange(0, block_channels)[None, :]
    is_channel = channel < channels
    is_real = (pixel < pixel_count) & is_channel
    row = pixel // width % height
    column = pixel % width
    offset = pixel * channels + channel

    total = tl.zeros((block_pixels, block_channels), tl.float32)
    for i in range(side):
        dy = i - side // 2
        row_inside = is_real & (row + dy >= 0) & (row + dy < height)
        for j in tl.static_range(side):
            dx = j - side // 2
            inside = row_inside & (column + dx >= 0) & (column + dx < width)
            values = tl.load(source + offset + (dy * width + dx) * channels, inside, 0.0)
            weights = tl.load(taps + (i * side + j) * channels + channel, is_channel, 0.0)
            total += values.to(tl.float32) * weights
    total += tl.load(bias + channel, is_channel, 0.0)

    centred = tl.where(is_channel, total - tl.sum(total, 1)[:, None] / channels, 0.0)
    normed = centred * tl.rsqrt(tl.sum(centred * centred, 1)[:, None] / channels + eps)
    normed = normed * tl.load(gain + channel, is_channel, 0.0) + tl.load(shift + channel, is_channel, 0.0)
    tl.store(target + offset, normed.to(target.dtype.element_ty), is_real)


@torch.library.custom_op("fashiondna::depthwise_norm", mutates_args=())
def depthwise_norm(x: Tensor, taps: Tensor, bias: Tensor, gain: Tensor, shift: Tensor, eps: float) -> Tensor:
    """`x` is [N, height, width, channels], and `taps` float32 [side, side, channels]."""
    x = x.contiguous()
    result = torch.empty_like(x)
    count, height, width, channels = x.shape
    pixel_count = count * height * width
    block_channels = triton.next_power_of_2(channels)
    block_pixels = max(4096 // block_channels, 1)
    tensors = (x, taps.contiguous(), bias, gain, shift, result)
    depthwise_norm_kernel[(triton.cdiv(pixel_count, block_pixels),)](
        *tensors, pixel_count, height, width, channels, len(taps), eps, block_pixels, block_channels
    )
    return result


@depthwise_norm.register_fake
def _result_like(x: Tensor, taps: Tensor, bias: Tensor, gain: Tensor, shift: Tensor, eps: float) -> Tensor:
    return x.new_empty(x.shape)


class DepthwiseNorm(nn.Module):
    """Stands in for a block's `conv_dw`, and does the work of its `norm` too."""

    def __init__(self, conv: nn.Conv2d, norm: nn.LayerNorm, dtype: torch.dtype) -> None:
        super().__init__()
        self.taps = nn.Parameter(conv.weight.detach()[:, 0].permute(1, 2, 0).contiguous())
        self.bias = conv.bias
        self.gain, self.shift, self.eps = norm.weight, norm.bias, norm.eps
        self.dtype = dtype

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1).to(self.dtype)
        result: Tensor = depthwise_norm(x, self.taps, self.bias, self.gain, self.shift, self.eps)
        return result.permute(0, 3, 1, 2)
