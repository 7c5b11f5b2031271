"""How fast each part of the network learns."""

import math
from collections import defaultdict

import torch
from torch import nn

WARM_UP_SHARE = 0.05
# A part's learning rate as a multiple of the run's, and its L2 penalty. The first name that fits counts.
# The encoder's are small: on a few thousand articles, faster ones lose more on unseen photos than they gain.
PACES = {
    "photo": (0.03, 0.0),
    "form": (0.15, 0.02),
    "tint": (0.05, 1.0),
    "compress": (0.05, 0.0),
    "fusion": (0.01, 0.0),
    "attributes": (50.0, 2e-4),
    "source": (2.0, 5.0),
}
NEW_FUSION_PACE = (0.5, 0.0)


def make_optimizer(learner: nn.Module, is_new: bool) -> torch.optim.Optimizer:
    """`is_new`: the fusion has random weights, so there is nothing in it to preserve."""
    groups = defaultdict(list)
    for name, parameter in learner.named_parameters():
        if parameter.requires_grad:
            path = name.split(".")
            pace, penalty = next(PACES[part] for part in PACES if part in path)
            if is_new and path[0] == "fusion":
                pace, penalty = NEW_FUSION_PACE
            groups[pace, penalty if parameter.ndim > 1 else 0.0].append(parameter)
    return torch.optim.Adam(
        [{"params": each, "pace": pace, "weight_decay": penalty} for (pace, penalty), each in groups.items()],
        fused=True,
    )


def set_rates(optimizer: torch.optim.Optimizer, rate: float, step: int, steps: int) -> None:
    """A linear warm-up, then half a cosine. It keeps no state, so resuming needs only the step."""
    share = min((step + 1) / (WARM_UP_SHARE * steps + 1), 1) * (1 + math.cos(math.pi * step / steps)) / 2
    for group in optimizer.param_groups:
        group["lr"] = rate * share * group["pace"]
