"""The GPU engines against the peer: `python -m benchmarks.gpu`. Needs only torch, torchvision, timm and Triton."""

import argparse
import statistics
import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.distinct import distinct_photos
from benchmarks.limit import float_limits, operations_per_photo, processor
from benchmarks.peer import PEER_SIZE, Peer
from benchmarks.seeded import drawn_photos, seeded_model
from pipeline.embedder import REMEMBERED_PHOTOS, Embedder
from pipeline.engines.hardware import has_gpu, usable_cores
from pipeline.model.spec import Spec
from pipeline.model.starter_build import STARTER_SPEC
from pipeline.photos.decode import RENDITION_SIDE, PhotoError, decode_photo, encode_rendition

SPECS = {"starter": STARTER_SPEC, "300m": Spec("convnext_xlarge")}
# More than an embedder remembers, so that every photo is forgotten before it comes round again.
DISTINCT_PHOTOS = REMEMBERED_PHOTOS + 1024


def renditions(data: Path | None) -> list[bytes]:
    if data is None:
        return drawn_photos(DISTINCT_PHOTOS)
    sources = sorted((data / "myntra").rglob("*.jpg"))
    return [_rendition(photo) for photo in distinct_photos(sources, DISTINCT_PHOTOS)]


def _rendition(original: bytes) -> bytes:
    """Shrunk by Pillow, since a bare GPU machine lacks intake's resizer."""
    box = (RENDITION_SIDE, RENDITION_SIDE)
    photo = decode_photo(original, box)
    photo.thumbnail(box)
    return encode_rendition(photo)


def our_rate(embedder: Embedder, photos: Sequence[bytes]) -> float:
    start = time.perf_counter()
    for result in embedder.embed_stream([photo] for photo in photos):
        if isinstance(result, PhotoError):
            raise result
    return len(photos) / (time.perf_counter() - start)


def peer_rate(peer: Peer, photos: Sequence[bytes]) -> float:
    start = time.perf_counter()
    peer.embed(photos)
    return len(photos) / (time.perf_counter() - start)


def compare(name: str, engines: list[str], photos: Sequence[bytes], scratch: Path) -> None:
    spec = SPECS[name]
    model = seeded_model(spec, scratch / name)
    limit = float_limits(torch.device("cuda"))[torch.bfloat16]
    peers = [Peer(size, "cuda", backbone=spec.backbone, pretrained=False) for size in (PEER_SIZE, spec.size)]
    for engine in engines:
        embedder = Embedder(model, engine, scratch)
        turns = [[our_rate(embedder, photos), *(peer_rate(peer, photos) for peer in peers)] for _ in range(3)]
        ours, *theirs = (statistics.median(column) for column in zip(*turns, strict=True))
        against = " | ".join(f"{rate:,.0f} | {ours / rate:.2f}x" for rate in theirs)
        share = ours * operations_per_photo(spec) / limit
        print(f"| {name} | {engine} | {ours:,.0f} | {against} | {share:.0%} |", flush=True)


def main(data: Path | None, names: list[str], engines: list[str] | None) -> None:
    if not has_gpu():
        raise SystemExit("This benchmark needs an NVIDIA GPU that torch can use")
    engines = engines or (["cuda", "tensorrt"] if find_spec("tensorrt") else ["cuda"])
    photos = renditions(data) * 4
    print(f"{torch.cuda.get_device_name()}; {processor()}, {usable_cores()} cores.")
    print(f"Photos a second from {'real' if data else 'drawn'} renditions, the median of 3 turns.\n")
    print("| Model | Engine | Ours | Peer, 224 × 224 | Ratio | Peer, our size | Ratio | Share of limit |")
    print("| --- " * 8 + "|")
    with TemporaryDirectory() as scratch:
        for name in names:
            torch.compiler.reset()  # past eight shapes of one function, torch stops compiling it
            compare(name, engines, photos, Path(scratch))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds `myntra`; else drawings")
    parser.add_argument("--model", choices=SPECS, action="append", help="by default, both")
    parser.add_argument("--engine", choices=["cuda", "tensorrt"], action="append")
    arguments = parser.parse_args()
    main(arguments.data, arguments.model or list(SPECS), arguments.engine)
