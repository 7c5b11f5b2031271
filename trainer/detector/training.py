"""Teaching the head. The frozen backbone sees each view once, and the head goes over its features several times."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from torch import Tensor

from infra.errors import FashionDNAError
from pipeline.detector.backbone import FEATURE_WIDTH, Backbone
from pipeline.detector.coco import Example
from pipeline.detector.grid import CELL, grid_for
from pipeline.detector.network import Head, Network
from pipeline.engines.onnx_export import export_onnx
from pipeline.engines.openvino import has_bfloat16
from pipeline.photos.pixels import Size
from trainer.detector.losses import Boxes, Targets, loss_of, targets_for, typical_sizes
from trainer.detector.views import View, random_view

# By default a photo has as many views as give this many in all, within these bounds.
VIEWS, FEWEST_EACH, MOST_EACH = 2000, 2, 24
POOL = 1024  # views whose features are held at once: under 1 GiB, however many photos there are
PASSES = 6
LEAST_STEPS = 100
BATCH = 8
RATE, DECAY, DROPPED_FEATURES = 2e-3, 0.1, 0.2


def plan_views(photos: int, each: int | None) -> int:
    return photos * (each or min(max(round(VIEWS / photos), FEWEST_EACH), MOST_EACH))


def train_graph(
    examples: Sequence[Example], labels: int, views: int, seed: int, update: Callable[[int], None]
) -> bytes:
    """The whole detector as an ONNX graph. `update` counts up to `views`."""
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    grid = _usual_grid(examples)
    backbone, stream = Backbone().to(device), _views(examples, grid, np.random.default_rng(seed))
    pools = math.ceil(views / POOL)
    pool = torch.empty(math.ceil(views / pools), grid[1], grid[0], FEATURE_WIDTH, dtype=torch.bfloat16)
    steps = max(PASSES * len(pool) // BATCH, LEAST_STEPS)
    learner = None
    for number in range(pools):
        boxes: list[Boxes] = []
        for view in islice(stream, len(pool)):
            with torch.no_grad(), _fast(device):
                pool[len(boxes)] = backbone(torch.tensor(view.pixels, device=device)[None])[0]
            boxes.append((view.labels, view.corners))
            update(int(views * (number + 0.75 * len(boxes) / len(pool)) / pools))
        learner = learner or _Learner(typical_sizes(boxes, labels).to(device), pools * steps)
        order = torch.cat([torch.randperm(len(pool)) for _ in range(math.ceil(steps * BATCH / len(pool)))])
        for step, batch in enumerate(torch.split(order, BATCH)[:steps], 1):
            learner.learn(pool[batch].to(device), [boxes[each] for each in batch.tolist()])
            update(int(views * (number + 0.75 + 0.25 * step / steps) / pools))
    assert learner
    return _graph(Network(backbone, learner.head).cpu())


class _Learner:
    def __init__(self, sizes: Tensor, steps: int) -> None:
        self._sizes, self.head = sizes, Head(sizes).to(sizes.device)
        self._optimizer = torch.optim.AdamW(self.head.parameters(), RATE, weight_decay=DECAY, fused=True)
        self._schedule = torch.optim.lr_scheduler.OneCycleLR(self._optimizer, RATE, steps, pct_start=0.1)

    def learn(self, features: Tensor, boxes: Sequence[Boxes]) -> None:
        device = features.device
        kept = torch.ones(len(features), 1, 1, FEATURE_WIDTH, device=device)
        with _fast(device):
            guesses = self.head(features * torch.dropout(kept, DROPPED_FEATURES, train=True))
        targets = Targets(*(each.to(device) for each in targets_for(boxes, guesses.logits.shape)))
        loss = loss_of(guesses, targets, self._sizes)
        if not loss.isfinite():
            raise FashionDNAError("training diverged: try another --seed")
        self._optimizer.zero_grad()
        torch.autograd.backward(loss)
        self._optimizer.step()
        self._schedule.step()


def _fast(device: torch.device) -> torch.autocast:
    native = (
        has_bfloat16() if device.type == "cpu" else torch.cuda.is_bf16_supported(including_emulation=False)
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def _usual_grid(examples: Sequence[Example]) -> Size:
    sizes = sorted(
        (each.open().size for each in examples[:: len(examples) // 32 + 1]), key=lambda s: s[0] / s[1]
    )
    return grid_for(sizes[len(sizes) // 2])


def _views(examples: Sequence[Example], grid: Size, chance: np.random.Generator) -> Iterator[View]:
    while True:
        for number in chance.permutation(len(examples)):
            yield random_view(examples[number], examples, grid, chance)


def _graph(network: Network) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, "detector.onnx")
        export_onnx(network, torch.zeros(1, 5 * CELL, 3 * CELL, 3, dtype=torch.uint8), (1, 2), path)
        graph: bytes = onnx.load(path).SerializeToString()
        return graph
