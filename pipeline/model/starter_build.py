"""Assembles the starter from a published backbone and a small fitted file. Run as a program.

Weights are only copied here, never computed, so that every machine gets the same bits.
"""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from infra.errors import FashionDNAError
from pipeline.model.encoder import FORM_WIDTH, TOKEN_WIDTH, Encoder, Fusion
from pipeline.model.folder import Model
from pipeline.model.hub import published_weights
from pipeline.model.spec import Spec
from pipeline.model.starter import STARTER_FINGERPRINT, STARTER_VERSION
from pipeline.model.weights import save_model

BACKBONE = "timm/convnext_tiny.fb_in22k"
BACKBONE_REVISION = "342f2588bb2ea79d793d0712c9be16ec6ae0149a"
# The last two blocks specialise in ImageNet's classes, and match garments worse than the one before.
STARTER_SPEC = Spec("convnext_tiny", depths=(3, 3, 9, 1), width=160, height=224)
FITTED_FILE = Path(__file__).with_name("starter_fit.safetensors")
RANGES_PREFIX = "ranges."
COLOUR_WEIGHT = 0.5625


def build_starter(folder: Path) -> Model:
    fitted = {name: value.float() for name, value in load_file(FITTED_FILE).items()}
    encoder = Encoder(STARTER_SPEC)
    encoder.photo.load_backbone(published_weights(BACKBONE, BACKBONE_REVISION))
    _set_fusion(encoder.fusion, fitted)
    ranges = {
        name.removeprefix(RANGES_PREFIX): value.numpy()
        for name, value in fitted.items()
        if name.startswith(RANGES_PREFIX)
    }
    return save_model(encoder, STARTER_VERSION, folder, ranges)


@torch.no_grad()
def _set_fusion(fusion: Fusion, fitted: Mapping[str, Tensor]) -> None:
    """The fitted projections, a plain mean over the photos, and layers that hand the result through."""
    # Spare units get small noise, since training could not wake units that are all zero.
    # NumPy promises never to change RandomState's numbers.
    noise = np.random.RandomState(0)
    for _, parameter in sorted(fusion.named_parameters()):
        parameter.copy_(torch.from_numpy(noise.randint(-128, 129, parameter.shape)) * 2.0**-19)
    fusion.norm.reset_parameters()
    fusion.query_key_value.weight *= 128
    for silent in (*fusion.attended.parameters(), *fusion.compress.parameters(), fusion.hidden.bias):
        silent.zero_()

    forms, tints = len(fitted["form.bias"]), len(fitted["tint.bias"])
    fusion.form.weight[:forms], fusion.form.bias[:forms] = fitted["form.weight"], fitted["form.bias"]
    fusion.tint.weight[:tints], fusion.tint.bias[:tints] = fitted["tint.weight"], fitted["tint.bias"]
    fusion.hidden.weight[:TOKEN_WIDTH] = torch.eye(TOKEN_WIDTH)
    fusion.hidden.weight[FORM_WIDTH:TOKEN_WIDTH] *= COLOUR_WEIGHT
    fusion.compress.weight[:forms, :forms] = torch.eye(forms)
    fusion.compress.weight[forms:, FORM_WIDTH : FORM_WIDTH + tints] = torch.eye(tints)


if __name__ == "__main__":
    built = build_starter(Path(sys.argv[1])).fingerprint
    if built != STARTER_FINGERPRINT:
        raise FashionDNAError(f"its fingerprint is {built}, not {STARTER_FINGERPRINT}")
