"""DINOv2-Small, frozen. Its features tell garments apart so well that a few hundred photos teach a head."""

from typing import cast

import timm
import torch
from timm.models.vision_transformer import VisionTransformer, checkpoint_filter_fn
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.detector.grid import CELL
from pipeline.model.hub import published_weights

ARCHITECTURE = "vit_small_patch14_reg4_dinov2"
BACKBONE = f"timm/{ARCHITECTURE}.lvd142m"
BACKBONE_REVISION = "c04b5193082a8d5b0c4856c7937384a48136c5de"
TAPPED_BLOCKS = (9, 11)
FEATURE_WIDTH = 384 * len(TAPPED_BLOCKS)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Backbone(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__()
        # timm smooths the position table down to this size, so `forward` needs no antialiasing, which ONNX lacks.
        self.vit = cast(VisionTransformer, timm.create_model(ARCHITECTURE, img_size=24 * CELL))
        weights = published_weights(BACKBONE, BACKBONE_REVISION)
        self.vit.load_state_dict(checkpoint_filter_fn(weights, self.vit))
        self.register_buffer("mean", 255 * torch.tensor(MEAN)[:, None, None])
        self.register_buffer("std", 255 * torch.tensor(STD)[:, None, None])
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> Tensor:
        """uint8 [N, height, width, 3] to [N, rows, columns, FEATURE_WIDTH]."""
        vit = self.vit
        assert vit.pos_embed is not None and vit.cls_token is not None and vit.reg_token is not None
        cells = vit.patch_embed.proj((pixels.float().permute(0, 3, 1, 2) - self.mean) / self.std)
        table = torch.unflatten(vit.pos_embed.mT, 2, vit.patch_embed.grid_size)
        cells = cells + F.interpolate(table, cells.shape[2:], mode="bicubic")
        extra = torch.cat([vit.cls_token, vit.reg_token], 1).expand(cells.shape[0], -1, -1)
        tokens, tapped = torch.cat([extra, cells.flatten(2).mT], 1), []
        for number, block in enumerate(vit.blocks):
            tokens = block(tokens)
            if number in TAPPED_BLOCKS:
                tapped.append(vit.norm(tokens[:, extra.shape[1] :]))
        return torch.unflatten(torch.cat(tapped, -1), 1, cells.shape[2:])
