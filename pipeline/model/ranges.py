"""Calibration for int8: the values that enter each layer of the backbone's MLPs."""

from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn

from pipeline.model.encoder import PhotoEncoder
from pipeline.model.folder import Floats


@torch.no_grad()
def measure_ranges(photo: PhotoEncoder, batches: Iterable[Tensor]) -> dict[str, Floats]:
    """By layer name, each input channel's lowest, mean and highest value, as [3, channels].

    `batches` are uint8 [N, height, width, 3]. Some hundreds of varied photos are enough.
    """
    seen: dict[str, list[Tensor]] = {}

    def note(name: str, layer: nn.Module, inputs: tuple[Tensor]) -> None:
        channels_last = inputs[0] if isinstance(layer, nn.Linear) else inputs[0].movedim(1, -1)
        values = channels_last.flatten(0, -2).float()
        seen.setdefault(name, []).append(torch.stack([values.amin(0), values.mean(0), values.amax(0)]))

    hooks = [
        layer.register_forward_pre_hook(partial(note, name))
        for name, layer in photo.backbone.named_modules()
        if name.endswith(("mlp.fc1", "mlp.fc2"))
    ]
    try:
        for pixels in batches:
            photo(pixels)
    finally:
        for hook in hooks:
            hook.remove()
    ranges = {}
    for name, per_batch in seen.items():
        low, mean, high = torch.stack(per_batch, dim=1)
        ranges[name] = torch.stack([low.amin(0), mean.mean(0), high.amax(0)]).cpu().numpy()
    return ranges
