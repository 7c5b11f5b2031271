"""The network: a ConvNeXt over each photo, then one attention head and a mean over an article's photos."""

from typing import cast

import timm
import torch
from timm.models.convnext import ConvNeXt
from torch import Tensor, nn
from torch.nn import functional as F

from infra.errors import FashionDNAError
from pipeline.model.spec import EMBEDDING_WIDTH, HIDDEN_WIDTH, Spec

ATTENTION_WIDTH = 128


class PhotoEncoder(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        if spec.backbone not in timm.list_models(module="convnext"):
            raise FashionDNAError(f"timm has no ConvNeXt named {spec.backbone!r}")
        self.backbone = cast(ConvNeXt, timm.create_model(spec.backbone, num_classes=0))
        self.width = self.backbone.num_features
        self.register_buffer("mean", 255 * torch.tensor(spec.mean), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(spec.std), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return cast(Tensor, self.backbone(((pixels.float() - self.mean) / self.std).permute(0, 3, 1, 2)))


class Fusion(nn.Module):
    """From the features of an article's photos to its embedding."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * ATTENTION_WIDTH)
        self.attended = nn.Linear(ATTENTION_WIDTH, width)
        self.hidden = nn.Linear(width, HIDDEN_WIDTH)
        self.compress = nn.Linear(HIDDEN_WIDTH, EMBEDDING_WIDTH)

    def forward(self, features: Tensor, present: Tensor | None = None) -> Tensor:
        """[articles, photos, width] to [articles, 128] of unit length."""
        return F.normalize(self.compress(self.wide(features, present)), dim=-1)

    def wide(self, features: Tensor, present: Tensor | None = None) -> Tensor:
        """The [articles, 1024] outputs. `present`, [articles, photos], is False where a row is padding."""
        query, key, value = self.query_key_value(self.norm(features)).chunk(3, dim=-1)
        scores = query @ key.mT / ATTENTION_WIDTH**0.5
        if present is not None:
            scores = scores.masked_fill(~present[:, None, :], -torch.inf)
        features = features + self.attended(scores.softmax(-1) @ value)
        if present is None:
            pooled = features.mean(1)
        else:
            pooled = (features * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        return cast(Tensor, self.hidden(pooled))


class Encoder(nn.Module):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.photo = PhotoEncoder(spec)
        self.fusion = Fusion(self.photo.width)

    def forward(self, pixels: Tensor, present: Tensor | None = None) -> Tensor:
        """uint8 [articles, photos, height, width, 3] to [articles, 128] of unit length."""
        features = self.photo(pixels.flatten(0, 1)).unflatten(0, pixels.shape[:2])
        return cast(Tensor, self.fusion(features, present))
