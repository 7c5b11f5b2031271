"""A linear layer trained as a correction to its old weights, in coordinates where its input is white.

Backbone features have a few huge directions and hundreds of faint ones. Plain gradient descent spends
its steps on the first, and spoils the base model long before it learns from the second.
"""

from typing import cast

import torch
from torch import Tensor, nn

from pipeline.model.encoder import Fusion
from pipeline.model.surgery import replace_modules

# Directions with less than this share of the mean variance are mostly noise, and are raised no further.
FLOOR = 0.3
# The faintest directions, which hold the rest of the variance, are not corrected at all.
VARIANCE_KEPT = 0.99


class Adapter(nn.Module):
    """A correction of norm 1 moves the output by about its own length. Weight decay leads back to the base."""

    mean: Tensor
    basis: Tensor

    def __init__(self, layer: nn.Linear, inputs: Tensor) -> None:
        """`inputs` are a sample, [rows, features]."""
        super().__init__()
        self.layer = layer.requires_grad_(False)
        with torch.no_grad():
            variances, axes = torch.linalg.eigh(inputs.T.double().cov())
            kept = variances.cumsum(0) >= (1 - VARIANCE_KEPT) * variances.sum()
            basis = axes[:, kept] / (variances[kept] + FLOOR * variances.mean() + 1e-8).sqrt()
            self.register_buffer("mean", inputs.mean(0))
            self.register_buffer("basis", basis.float() * layer(inputs).norm(dim=1).mean())
        self.correction = nn.Parameter(torch.zeros(layer.out_features, basis.shape[1]))

    def forward(self, inputs: Tensor) -> Tensor:
        return cast(Tensor, self.layer(inputs) + (inputs - self.mean) @ self.basis @ self.correction.T)

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        change = self.correction @ self.basis.T
        self.layer.weight.add_(change)
        self.layer.bias.sub_(change @ self.mean)
        return self.layer


def adapt(fusion: Fusion, features: Tensor) -> None:
    """Puts adapters on the two layers that read a photo's features. Takes a sample of those."""
    form, tint = torch.split(features, [fusion.form.in_features, fusion.tint.in_features], dim=1)
    fusion.set_submodule("form", Adapter(fusion.form, form))
    fusion.set_submodule("tint", Adapter(fusion.tint, tint))


def merge_adapters(fusion: Fusion) -> None:
    replace_modules(fusion, lambda _, module: module.merged() if isinstance(module, Adapter) else module)
