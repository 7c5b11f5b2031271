"""Many different files from a few photos, so that no cache can help either side of a benchmark."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image
from PIL.JpegImagePlugin import get_sampling


def distinct_photos(sources: Sequence[Path], count: int) -> Iterator[bytes]:
    """JPEGs cropped by a few pixels, each saved with its source's tables, subsampling and scan type."""
    for number in range(count):
        lap, position = divmod(number, len(sources))
        with Image.open(sources[position]) as source:
            left, top = 1 + lap % 16, 1 + lap // 16
            encoded = io.BytesIO()
            source.crop((left, top, source.width, source.height)).save(
                encoded,
                "JPEG",
                qtables=getattr(source, "quantization", None),
                subsampling=get_sampling(source),
                progressive=bool(source.info.get("progressive")),
                icc_profile=source.info.get("icc_profile"),
            )
        yield encoded.getvalue()


def write_distinct_photos(data: Path, folder: Path, count: int) -> list[Path]:
    """`count` files in `folder`, made from the `full-size` set."""
    sources = sorted((data / "full-size").rglob("*.jpg"))
    if not sources:
        raise SystemExit(f"There are no JPEG photos in {data / 'full-size'}")
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number:06}.jpg" for number in range(count)]
    for path, photo in zip(paths, distinct_photos(sources, count), strict=True):
        path.write_bytes(photo)
    return paths
