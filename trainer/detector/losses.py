"""What each cell should guess, and what a wrong guess costs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import generalized_box_iou_loss

from pipeline.detector.network import Guesses, cell_centres
from pipeline.model.folder import Floats

Boxes = tuple[NDArray[np.intp], Floats]  # one view's labels, and its corners in cells

SPREAD, LEAST_SPREAD = 0.2, 0.6  # of a box's bell: as a share of its side, and in cells
BELL_FLOOR = 0.05
SCORE_WEIGHT, BOX_WEIGHT = 2, 5


class Targets(NamedTuple):
    """For [views, labels, rows, columns]."""

    bells: Tensor  # 1 at the middle of a box, falling to 0
    corners: Tensor
    shares: Tensor  # the bells again, each summing to 1, so that a bag counts as much as a coat


def targets_for(views: Sequence[Boxes], shape: torch.Size) -> Targets:
    """Where two boxes of one label meet, a cell goes with the higher bell."""
    bells, corners, shares = torch.zeros(shape), torch.zeros(*shape, 4), torch.zeros(shape)
    centres = cell_centres(shape[2], shape[3], bells.device)
    for view, (labels, boxes) in enumerate(views):
        for label, box in zip(labels.tolist(), torch.from_numpy(boxes), strict=True):
            away = (centres - (box[:2] + box[2:]) / 2) / _spread(box[2:] - box[:2])
            bell = (-0.5 * (away**2).sum(-1)).exp()
            bell = F.threshold(bell / bell.max(), BELL_FLOOR, 0)
            own = view, label, bell > bells[view, label]
            bells[own], corners[own], shares[own] = bell[own[2]], box, (bell / bell.sum())[own[2]]
    return Targets(bells, corners, shares)


def _spread(sizes: Tensor) -> Tensor:
    return (SPREAD * sizes).clamp(min=LEAST_SPREAD)


def typical_sizes(views: Sequence[Boxes], label_count: int) -> Tensor:
    """[labels, 2]: the mean width and height. Each label starts with one box of four cells, in case it has none."""
    labels, corners = (torch.from_numpy(np.concatenate(each)) for each in zip(*views, strict=True))
    totals = torch.full((label_count, 2), 4.0).index_add(0, labels, corners[:, 2:] - corners[:, :2])
    return totals / (1 + labels.bincount(minlength=label_count))[:, None]


def loss_of(guesses: Guesses, targets: Targets, sizes: Tensor) -> Tensor:
    """A focal loss on scores and generalised IoU on boxes. A score's target falls with its box's error."""
    inside, boxes = targets.shares > 0, targets.shares.sum().clamp(min=1)
    misfit, rough_misfit = (
        generalized_box_iou_loss(each[inside], targets.corners[inside])
        for each in (guesses.corners, guesses.rough)
    )
    wanted = (1.3 * targets.bells).clamp(max=1)
    wanted[inside] *= ((1 - misfit.detach()) / 0.8).clamp(0.2, 1)
    focus = (guesses.logits.sigmoid() - wanted) ** 2
    wrong = focus * F.binary_cross_entropy_with_logits(guesses.logits, wanted, reduction="none")
    cells_per_box = 2 * torch.pi * _spread(sizes).prod(-1)
    score_loss = (wrong.sum((0, 2, 3)) / cells_per_box).sum()
    box_loss = ((misfit + rough_misfit / 2) * targets.shares[inside]).sum()
    loss: Tensor = (SCORE_WEIGHT * score_loss + BOX_WEIGHT * box_loss) / boxes
    return loss
