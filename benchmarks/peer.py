"""What a good engineer would write with timm alone: its transform, a DataLoader, and a compiled network."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import timm
import torch
from PIL import Image
from timm.data.config import resolve_model_data_config
from timm.data.transforms_factory import create_transform
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from benchmarks.limit import float_limits
from pipeline.engines.hardware import usable_cores
from pipeline.photos.pixels import Size

PEER_BACKBONE = "convnext_tiny.fb_in22k"
PEER_SIZE = (224, 224)


class Peer:
    """Compiled and warm once constructed."""

    def __init__(
        self,
        size: Size = PEER_SIZE,
        device: str = "cpu",
        *,
        backbone: str = PEER_BACKBONE,
        pretrained: bool = True,
    ) -> None:
        self.device = torch.device(device)
        self.batch_size = 16 if device == "cpu" else 256
        limits = float_limits(self.device)
        self.dtype = max(limits, key=limits.__getitem__)
        network: Any = timm.create_model(backbone, pretrained=pretrained, num_classes=0).eval()
        config = resolve_model_data_config(network) | {"input_size": (3, size[1], size[0])}  # type: ignore[no-untyped-call]
        self.transform = create_transform(**config)
        network.to(self.device, self.dtype, memory_format=torch.channels_last)
        self._network = torch.compile(network, dynamic=False)
        self.infer(torch.zeros(self.batch_size, 3, size[1], size[0]))

    def prepare(self, photo: bytes) -> Tensor:
        return _prepare(self.transform, photo)

    @torch.inference_mode()
    def infer(self, batch: Tensor) -> Tensor:
        """[N, 768] on the device. A short batch is padded, which costs less than compiling again."""
        count = len(batch)
        batch = batch.to(self.device, non_blocking=True)
        if count < self.batch_size:
            batch = torch.cat([batch, batch.new_zeros(self.batch_size - count, *batch.shape[1:])])
        features: Tensor = self._network(batch.to(self.dtype, memory_format=torch.channels_last))
        return features[:count].float()

    def embed(self, photos: Sequence[Path] | Sequence[bytes]) -> Tensor:
        on_gpu = self.device.type == "cuda"
        loader = DataLoader(
            _Photos(photos, self.transform),
            self.batch_size,
            num_workers=usable_cores() if on_gpu else max(usable_cores() // 2, 1),
            pin_memory=on_gpu,
        )
        return torch.cat([self.infer(batch) for batch in loader]).cpu()


class _Photos(Dataset[Tensor]):
    def __init__(self, photos: Sequence[Path] | Sequence[bytes], transform: Any) -> None:
        self._photos = photos
        self._transform = transform

    def __len__(self) -> int:
        return len(self._photos)

    def __getitem__(self, index: int) -> Tensor:
        photo = self._photos[index]
        return _prepare(self._transform, photo if isinstance(photo, bytes) else photo.read_bytes())


def _prepare(transform: Any, photo: bytes) -> Tensor:
    prepared: Tensor = transform(Image.open(io.BytesIO(photo)).convert("RGB"))
    return prepared
