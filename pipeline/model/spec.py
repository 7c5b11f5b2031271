"""What a model is, apart from its weights."""

from dataclasses import dataclass

from pipeline.photos.pixels import Size

HIDDEN_WIDTH = 1024
EMBEDDING_WIDTH = 128


@dataclass(frozen=True)
class Spec:
    backbone: str = "convnext_tiny"
    """Any ConvNeXt that timm knows, without a weights tag."""
    width: int = 128
    height: int = 160
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)

    @property
    def size(self) -> Size:
        return self.width, self.height
