"""Pillow's filters in SIMD, since Pillow's own take nearly as long as the decoding."""

from importlib.util import find_spec
from typing import Literal

from PIL import Image

# A bare GPU machine, where the engines must load too, has only Pillow.
if HAS_SIMD := bool(find_spec("cykooz_resizer")):
    import cykooz_resizer as simd


def resized(
    photo: Image.Image,
    size: tuple[int, int],
    kind: Literal["bilinear", "bicubic"],
    box: tuple[float, float, float, float] | None = None,
) -> Image.Image:
    """As `photo.resize`, to within a grey level or two. For an RGB photo."""
    if not HAS_SIMD:
        return photo.resize(size, Image.Resampling[kind.upper()], box)
    source = simd.ImageData(*photo.size, simd.PixelType.U8x4, photo.tobytes("raw", "RGBX"))
    target = simd.ImageData(*size, simd.PixelType.U8x4)
    kernel = simd.FilterType.catmull_rom if kind == "bicubic" else simd.FilterType.bilinear
    crop = box and simd.CropBox(box[0], box[1], box[2] - box[0], box[3] - box[1])
    options = simd.ResizeOptions(simd.ResizeAlg.convolution(kernel), use_alpha=False, crop_box=crop)
    simd.Resizer().resize(source, target, options)
    return Image.frombytes("RGB", size, target.get_buffer(), "raw", "RGBX")
