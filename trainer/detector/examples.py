"""Which photos can be used, and which of them are held out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from infra.errors import FashionDNAError
from pipeline.detector.coco import Example
from pipeline.engines.hardware import usable_cores
from pipeline.photos.decode import PhotoError
from trainer.data.splits import style_position
from trainer.data.threads import map_ahead


def readable(examples: Sequence[Example], update: Callable[[int], None]) -> tuple[list[Example], list[str]]:
    """Those whose photo decodes, and what is wrong with each of the others."""
    usable, faults = [], []
    for checked in map_ahead(_checked, examples, usable_cores()):
        if isinstance(checked, str):
            faults.append(checked)
        else:
            usable.append(checked)
        update(len(usable) + len(faults))
    if len(faults) > len(usable):
        raise FashionDNAError(
            f"{len(faults):,} of {len(examples):,} photos cannot be used, such as {faults[0]}"
        )
    return usable, faults


def _checked(example: Example) -> Example | str:
    """A photo that was resized after it was labelled takes its boxes along."""
    try:
        size = example.open().size
    except PhotoError as error:
        return str(error)
    stated = example.stated_size or size
    across, down = size[0] / stated[0], size[1] / stated[1]
    if abs(across / down - 1) > 0.03:
        return f"{example.path}: it is {size[0]} × {size[1]}, but its boxes are for {stated[0]:g} × {stated[1]:g}"
    return replace(example, corners=example.corners * np.array([across, down] * 2, np.float32))


def split(examples: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """To learn from, and held out. It goes by a hash of the file's name, so no seed or order has a say."""
    names = sorted({example.name for example in examples}, key=style_position)
    held_out = set(names[: round(share * len(names))])
    learning = [example for example in examples if example.name not in held_out]
    if not any(len(example.labels) for example in learning):
        raise FashionDNAError("no photo with a box is left to learn from: add photos, or lower --hold-out")
    return learning, [example for example in examples if example.name in held_out]
