"""Outfits that people wear. Their garments are kept as photos, so that a new model version can embed them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from consumers.recommend import packing
from consumers.recommend.cutouts import cut_outs
from consumers.recommend.events import Array
from infra.errors import FashionDNAError
from infra.settings import Settings
from infra.stores.objects import Objects
from pipeline.detector.coco import read_coco
from pipeline.embedder import Embedder
from pipeline.photos.decode import encode_rendition
from pipeline.registry import open_model

KEY = "recommend/worn.safetensors"
# A matrix of 128 by 128 learns little more past this, and a promotion has to embed them all.
MOST_GARMENTS = 20_000
SIDE = 320

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Worn:
    """A row a garment."""

    photos: Sequence[bytes]
    outfit: Array
    kind: Array


def keep_worn(settings: Settings, coco: Path, folder: Path | None, progress: Progress) -> None:
    """Replaces the outfits of an earlier file."""
    examples = [each for each in read_coco(coco, folder, "auto")[1] if len(set(each.labels)) > 1]
    photos, rows = [], []
    for number, example in enumerate(examples):
        for label, garment in zip(example.labels, cut_outs(*example.scaled()), strict=True):
            if garment:
                garment.thumbnail((SIDE, SIDE))
                photos.append(encode_rendition(garment))
                rows.append((number, label, len(photos[-1])))
        progress(number + 1, len(examples))
        if len(photos) >= MOST_GARMENTS:
            break
    if not photos:
        raise FashionDNAError(f"{coco} has no photo with garments of two kinds")
    arrays: dict[str, Array] = {
        "rows": np.array(rows, np.int64),
        "photos": np.frombuffer(b"".join(photos), np.uint8),
    }
    Objects(settings).put(KEY, packing.pack(arrays, {}))


def read_worn(data: bytes) -> Worn:
    arrays, _ = packing.unpack(data)
    outfit, kind, sizes = arrays["rows"].T
    return Worn([each.tobytes() for each in np.split(arrays["photos"], np.cumsum(sizes)[:-1])], outfit, kind)


def embed(settings: Settings, version: str, photos: Iterable[bytes], done: Callable[[int], None]) -> Array:
    embedder, vectors = Embedder(open_model(settings, version), settings.engine, settings.cache), []
    for vector in embedder.embed_stream([photo] for photo in photos):
        if isinstance(vector, Exception):
            raise vector
        vectors.append(vector)
        done(len(vectors))
    return np.array(vectors, np.float32)
