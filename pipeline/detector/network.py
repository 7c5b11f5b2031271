"""The detector's head. Each cell guesses a score and a box for every label, since garments lie over each other."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.detector.backbone import FEATURE_WIDTH, Backbone

WIDTH = 96
DILATIONS = (1, 2, 4, 1)
# How far an edge may move from the rough box, as a share of half the box's side, and at least, in cells.
REACH, LEAST_REACH = 0.35, 0.7


class Guesses(NamedTuple):
    """For [photos, labels, rows, columns]. Boxes are left, top, right and bottom, in cells."""

    logits: Tensor
    rough: Tensor
    corners: Tensor


def cell_centres(rows: int, columns: int, device: torch.device) -> Tensor:
    """[rows, columns, 2]: x and y."""
    x, y = torch.arange(columns, device=device) + 0.5, torch.arange(rows, device=device) + 0.5
    return torch.stack([x[None].expand(rows, -1), y[:, None].expand(-1, columns)], -1)


class Head(nn.Module):
    typical_halves: Tensor

    def __init__(self, typical_sizes: Tensor) -> None:
        """`typical_sizes` is [labels, 2]: the width and height from which each label's boxes start."""
        super().__init__()
        labels = len(typical_sizes)
        self.register_buffer("typical_halves", typical_sizes[:, None, None] / 2)
        self.narrow, self.context = nn.Linear(FEATURE_WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(WIDTH, WIDTH, 3, padding=step, dilation=step, bias=False),
                nn.BatchNorm2d(WIDTH),
                nn.ReLU(),
            )
            for step in DILATIONS
        )
        # For each label: a logit, a centre's offset, a size, and how much a cell looks like each of four edges.
        self.out = nn.Conv2d(WIDTH, labels * 9, 1)
        nn.init.normal_(self.out.weight, std=0.01)
        self.out.bias = nn.Parameter(torch.tensor([-4.0, *[0] * 8]).repeat(labels))

    def forward(self, features: Tensor) -> Guesses:
        """From [photos, rows, columns, FEATURE_WIDTH]."""
        cells = F.gelu(self.narrow(features))
        maps = (cells + 0.3 * self.context(cells.amax((1, 2), keepdim=True))).permute(0, 3, 1, 2)
        for block in self.blocks:
            maps = maps + block(maps)
        out = (
            self.out(F.dropout2d(maps, 0.1, self.training))
            .float()
            .unflatten(1, (-1, 9))
            .permute(0, 1, 3, 4, 2)
        )
        centres = cell_centres(out.shape[2], out.shape[3], out.device) + 2 * out[..., 1:3]
        halves = self.typical_halves * out[..., 3:5].clamp(max=4).exp()
        rough = torch.cat([centres - halves, centres + halves], -1)
        reach = (REACH * halves.detach()).clamp(min=LEAST_REACH)
        edges = [
            _snap(rough[..., side], reach[..., side % 2], 2 * out[..., 5 + side], side % 2)
            for side in range(4)
        ]
        return Guesses(out[..., 0], rough, torch.stack(edges, -1))


def _snap(guess: Tensor, reach: Tensor, looks: Tensor, axis: int) -> Tensor:
    """Moves each cell's guess of an edge along its row (axis 0) or column, to where it looks like that edge.

    A coat's hem is plain to see at the hem, and only to be guessed from the coat's middle.
    """
    along = looks[..., None, :] if axis == 0 else looks.mT[..., None, :, :]
    places = torch.arange(along.shape[-1], device=guess.device) + 0.5
    nearness = -0.5 * ((places - guess[..., None]) / reach[..., None]) ** 2
    return ((along + nearness).softmax(-1) * places).sum(-1)


class Network(nn.Module):
    def __init__(self, backbone: Backbone, head: Head) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head

    def forward(self, pixels: Tensor) -> Tensor:
        """uint8 [1, height, width, 3] to [1, labels, cells, 5]: a score, and corners as shares of the sides."""
        logits, _, corners = self.head(self.backbone(pixels))
        sides = cell_centres(logits.shape[2], logits.shape[3], logits.device)[-1, -1] + 0.5
        return torch.cat([logits.sigmoid()[..., None], corners / sides.repeat(2)], -1).flatten(2, 3)
