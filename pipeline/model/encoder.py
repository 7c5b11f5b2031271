"""The network: a ConvNeXt over each photo, then one attention head and a mean over an article's photos."""

from collections.abc import Mapping
from typing import Any, cast

import timm
import torch
from timm.models.convnext import ConvNeXt
from torch import Tensor, nn
from torch.nn import functional as F

from infra.errors import FashionDNAError
from pipeline.model.colour import COLOUR_WIDTH, ColourHistogram, centre_weights
from pipeline.model.spec import EMBEDDING_WIDTH, HIDDEN_WIDTH, STRIDE, Spec

FORM_WIDTH = 384
TINT_WIDTH = 128
TOKEN_WIDTH = FORM_WIDTH + TINT_WIDTH
ATTENTION_WIDTH = 128


class PhotoEncoder(nn.Module):
    """A photo's features: the backbone's pooled output, then the colour histogram."""

    mean: Tensor
    std: Tensor
    pooling: Tensor

    def __init__(self, spec: Spec, *, conv_mlp: bool = False) -> None:
        """With `conv_mlp`, the MLPs are 1 × 1 convolutions: the same function in another layout."""
        super().__init__()
        if spec.backbone not in timm.list_models(module="convnext"):
            raise FashionDNAError(f"timm has no ConvNeXt named {spec.backbone!r}")
        options: dict[str, Any] = {"depths": spec.depths, "conv_mlp": conv_mlp or None}  # None: timm's own
        self.backbone = cast(ConvNeXt, timm.create_model(spec.backbone, num_classes=0, **options))
        del self.backbone.head
        self.colour = ColourHistogram(spec.height, spec.width)
        self.width = self.backbone.num_features + COLOUR_WIDTH
        pooling = centre_weights(spec.height // STRIDE, spec.width // STRIDE, 0.4)
        self.register_buffer("pooling", pooling, persistent=False)
        self.register_buffer("mean", 255 * torch.tensor(spec.mean)[:, None, None], persistent=False)
        self.register_buffer("std", 255 * torch.tensor(spec.std)[:, None, None], persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        """uint8 [N, height, width, 3] to float32 [N, self.width]."""
        photos = pixels.float().permute(0, 3, 1, 2)
        maps = self.backbone.forward_features((photos - self.mean) / self.std)
        with torch.autocast(pixels.device.type, enabled=False):
            pooled = (maps.float().flatten(2) * self.pooling).sum(-1)
            return torch.cat([F.layer_norm(pooled, pooled.shape[1:]), self.colour(photos)], dim=1)

    def load_backbone(self, pretrained: Mapping[str, Tensor]) -> None:
        """Take what this backbone has from a timm state dict, which may have a head and more blocks."""
        own = self.backbone.state_dict()
        self.backbone.load_state_dict({name: pretrained[name].reshape_as(own[name]) for name in own})


class Fusion(nn.Module):
    """From the features of an article's photos to its embedding."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.form = nn.Linear(width - COLOUR_WIDTH, FORM_WIDTH)
        self.tint = nn.Linear(COLOUR_WIDTH, TINT_WIDTH)
        self.norm = nn.LayerNorm(TOKEN_WIDTH)
        self.query_key_value = nn.Linear(TOKEN_WIDTH, 3 * ATTENTION_WIDTH)
        self.attended = nn.Linear(ATTENTION_WIDTH, TOKEN_WIDTH)
        self.hidden = nn.Linear(TOKEN_WIDTH, HIDDEN_WIDTH)
        self.compress = nn.Linear(HIDDEN_WIDTH, EMBEDDING_WIDTH)

    def forward(self, features: Tensor) -> Tensor:
        """[articles, photos, width] to [articles, 128] of unit length."""
        return F.normalize(self.compress(self.wide(features)), dim=-1)

    def wide(self, features: Tensor) -> Tensor:
        """The [articles, 1024] outputs."""
        form, tint = self.form(features[..., :-COLOUR_WIDTH]), self.tint(features[..., -COLOUR_WIDTH:])
        # Each of unit length, so that form and colour weigh the same in every photo.
        tokens = torch.cat([F.normalize(form, dim=-1), F.normalize(tint, dim=-1)], dim=-1)
        query, key, value = self.query_key_value(self.norm(tokens)).chunk(3, dim=-1)
        scores = query @ key.mT / ATTENTION_WIDTH**0.5
        tokens = tokens + self.attended(scores.softmax(-1) @ value)
        return cast(Tensor, self.hidden(tokens.mean(1)))


class Encoder(nn.Module):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.photo = PhotoEncoder(spec)
        self.fusion = Fusion(self.photo.width)

    def forward(self, pixels: Tensor) -> Tensor:
        """uint8 [articles, photos, height, width, 3] to [articles, 128] of unit length."""
        features = self.photo(pixels.flatten(0, 1)).unflatten(0, pixels.shape[:2])
        return cast(Tensor, self.fusion(features))
