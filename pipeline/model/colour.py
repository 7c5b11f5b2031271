"""A colour histogram beside the backbone, which learnt on ImageNet to all but ignore colour."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LIGHTNESS_BINS = 8
CHROMA_BINS = 12
COLOUR_WIDTH = LIGHTNESS_BINS * CHROMA_BINS**2
CELL = 4  # pixels averaged each way, as the eye averages a weave


def centre_weights(rows: int, columns: int, spread: float) -> Tensor:
    """A flat [rows * columns] Gaussian that sums to one. The article is usually mid-frame."""
    y, x = ((torch.arange(count) + 0.5) / count - 0.5 for count in (rows, columns))
    return (-(y[:, None] ** 2 + x**2) / (2 * spread**2)).flatten().softmax(0)


class ColourHistogram(nn.Module):
    """Soft bins, so that a small change of colour is a small change of output. Has no weights to train."""

    opponents: Tensor
    weights: Tensor

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        # Columns: lightness, red against green, yellow against blue.
        opponents = torch.tensor([[0.3, 1.0, 0.5], [0.5, -1.0, 0.5], [0.2, 0.0, -1.0]]) / 255
        self.register_buffer("opponents", opponents, persistent=False)
        self.register_buffer("weights", centre_weights(height // CELL, width // CELL, 0.25), persistent=False)

    def forward(self, photos: Tensor) -> Tensor:
        """[N, 3, height, width] in 0 to 255, to [N, COLOUR_WIDTH] of unit length."""
        cells = F.avg_pool2d(photos, CELL).flatten(2).mT @ self.opponents
        # Most clothes are close to grey, so the bins are finest there.
        chroma = cells[..., 1:] / (cells[..., 1:].abs() + 0.25)
        light = _soft_bins(cells[..., :1], 0.05, 0.95, LIGHTNESS_BINS) * self.weights[:, None]
        red = _soft_bins(chroma[..., :1], -0.55, 0.65, CHROMA_BINS)
        yellow = _soft_bins(chroma[..., 1:], -0.6, 0.6, CHROMA_BINS)
        shares = (light[..., None] * red[..., None, :]).flatten(2).mT @ yellow
        return shares.flatten(1).sqrt()  # so that the backdrop does not drown a small patch of colour


def _soft_bins(values: Tensor, low: float, high: float, count: int) -> Tensor:
    position = (values - low) * ((count - 1) / (high - low))
    distance = position - torch.arange(count, dtype=values.dtype, device=values.device)
    # The floor keeps products clear of denormal numbers, which are very slow on some processors.
    return (-distance * distance).clamp(min=-20).softmax(-1)
