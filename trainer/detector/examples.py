"""Which photos can be used, and which of them are held out."""

from collections.abc import Callable, Sequence

from infra.errors import FashionDNAError
from pipeline.engines.hardware import usable_cores
from pipeline.photos.decode import PhotoError
from trainer.data.splits import style_position
from trainer.data.threads import map_ahead
from trainer.detector.coco import Example


def readable(examples: Sequence[Example], update: Callable[[int], None]) -> tuple[list[Example], list[str]]:
    """Those whose photo decodes, and what is wrong with each of the others."""

    def fault(example: Example) -> str | None:
        try:
            example.open()
        except PhotoError as error:
            return str(error)
        return None

    usable, faults = [], []
    for example, found in zip(examples, map_ahead(fault, examples, usable_cores()), strict=True):
        if found:
            faults.append(found)
        else:
            usable.append(example)
        update(len(usable) + len(faults))
    if len(faults) > len(usable):
        raise FashionDNAError(
            f"{len(faults):,} of {len(examples):,} photos cannot be read, such as {faults[0]}"
        )
    return usable, faults


def split(examples: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """To learn from, and held out. It goes by a hash of the file's name, so no seed or order has a say."""
    names = sorted({example.name for example in examples}, key=style_position)
    held_out = set(names[: round(share * len(names))])
    learning = [example for example in examples if example.name not in held_out]
    if not any(len(example.labels) for example in learning):
        raise FashionDNAError("no photo with a box is left to learn from: add photos, or lower --hold-out")
    return learning, [example for example in examples if example.name in held_out]
