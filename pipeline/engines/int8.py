"""The backbone's pointwise layers in 8-bit integers. They hold nine tenths of its arithmetic."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# AVX2 adds two products of an input (0 to 255) and a weight in 16 bits, which 63 cannot overflow.
WEIGHT_LIMIT = 63
INPUT_LIMIT = 255
# How much of the spread between input channels moves into the weights (SmoothQuant's alpha).
SMOOTHING = 0.85
# In the starter, rounding this block costs nearly as much accuracy as rounding all the others.
FLOAT_BLOCK = "stages.0.blocks.0."


class Int8Conv(nn.Module):
    """A 1 × 1 convolution with rounded inputs and weights. Scales are fixed, so batches do not matter."""

    def __init__(self, conv: nn.Conv2d, ranges: Tensor) -> None:
        super().__init__()
        low, mean, high = ranges
        weight = conv.weight.detach().flatten(1)
        span = (high - low).clamp(min=1e-3)
        step = span**SMOOTHING / weight.abs().amax(0).clamp(min=1e-6) ** (1 - SMOOTHING)
        step *= (span / step).max() / INPUT_LIMIT
        # Levels that a channel does not need are headroom for photos unlike those of the calibration.
        low = low - (step * INPUT_LIMIT - span) * (-low / span).clamp(0, 1)
        # Most outputs of a GELU are next to zero, so zero must be a level or their errors add up.
        low = (low / step).floor() * step

        scaled = weight * step
        weight_step = scaled.abs().amax(1, keepdim=True).clamp(min=1e-20) / WEIGHT_LIMIT
        rounded = (scaled / weight_step).round() * weight_step
        # Makes the output exact for the mean input, whatever rounding did to the weights.
        bias = weight @ mean - rounded @ ((mean - low) / step)

        self.low = nn.Parameter(low[None, :, None, None])
        self.high = nn.Parameter((low + step * INPUT_LIMIT)[None, :, None, None])
        self.weight = nn.Parameter(rounded[..., None, None])
        self.weight_bound = nn.Parameter(127 * weight_step[..., None, None])
        self.bias = nn.Parameter(bias if conv.bias is None else bias + conv.bias.detach())

    def forward(self, x: Tensor) -> Tensor:
        levels = _quantize(x, self.low, self.high, x.new_zeros(()), x.new_full((), INPUT_LIMIT), 256)
        bound = self.weight_bound
        return F.conv2d(levels, _quantize(self.weight, -bound, bound, -bound, bound, 255), self.bias)


def _quantize(x: Tensor, low: Tensor, high: Tensor, out_low: Tensor, out_high: Tensor, levels: int) -> Tensor:
    """OpenVINO's FakeQuantize, from which it derives integer kernels. Has a value only once exported."""
    return torch.onnx.ops.symbolic(
        "org.openvinotoolkit::FakeQuantize",
        (x, low, high, out_low, out_high),
        {"levels": levels},
        dtype=x.dtype,
        shape=x.shape,
        version=1,
    )
