"""What a model is, apart from its weights."""

from dataclasses import dataclass

from infra.errors import FashionDNAError
from pipeline.photos.pixels import Size

HIDDEN_WIDTH = 1024
EMBEDDING_WIDTH = 128
STRIDE = 32


@dataclass(frozen=True)
class Spec:
    backbone: str = "convnext_tiny"
    """Any ConvNeXt that timm knows, without a weights tag."""
    depths: tuple[int, ...] | None = None
    """How many blocks of each stage to keep. None keeps them all."""
    width: int = 160
    height: int = 224
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)

    def __post_init__(self) -> None:
        # The backbone would silently drop the rows and columns that are left over.
        if any(side < STRIDE or side % STRIDE for side in self.size):
            raise FashionDNAError(f"The input's sides must be multiples of {STRIDE}, unlike {self.size}")

    @property
    def size(self) -> Size:
        return self.width, self.height
