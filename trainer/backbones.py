"""A model to start from that is only a timm backbone, under new attention and output layers."""

from pathlib import Path

import timm
import torch

from infra.errors import FashionDNAError, one_line
from pipeline.model.encoder import Encoder
from pipeline.model.spec import Spec
from pipeline.model.weights import save_model

UNTRAINED = "(untrained)"  # no published version can have this name


def write_backbone_model(name: str, pretrained: bool, seed: int, folder: Path) -> None:
    """`name` is timm's, such as convnext_xlarge.fb_in22k."""
    torch.manual_seed(seed)
    encoder = Encoder(Spec(backbone=name.partition(".")[0]))
    if pretrained:
        try:
            weights = timm.create_model(name, pretrained=True, num_classes=0).state_dict()
        except Exception as error:  # timm and the hub's client raise many unrelated types
            raise FashionDNAError(
                f"cannot get the weights of {name} (--random-weights trains without): {one_line(error)}"
            ) from None
        encoder.photo.load_backbone(weights)
    save_model(encoder, UNTRAINED, folder)
