"""Street-to-shop: detect the garments in a photo, crop them, embed them and search."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from consumers.search.space import Hit, Vectors
from pipeline.detector.boxes import Found, Garment, overlaps
from pipeline.detector.photo import Photo

if TYPE_CHECKING:
    from pipeline.detector.running import Detector

# Both take several queries at once: garments' renditions to vectors, and vectors to their hits.
Embed = Callable[[Sequence[Sequence[bytes]]], Vectors]
Nearest = Callable[[Vectors], list[list[Hit]]]

LEAST_SCORE = 0.35
MOST_GARMENTS = 12
SAME_CROP = 0.8  # boxes that overlap this much find the same articles, whatever their labels
CLOSE_UP = 0.2  # the share of a photo that a garment covers when the photo is about that garment


class Spotted(Garment):
    hits: list[Hit]


def garments_in(photo: Photo, detector: "Detector") -> list[Garment]:
    """Those worth a search, surest first."""
    kept: list[Found] = []
    for found in detector.find(photo, LEAST_SCORE):
        if not kept or overlaps(found.corners, np.array([each.corners for each in kept])).max() < SAME_CROP:
            kept.append(found)
    return [detector.describe(found) for found in kept[:MOST_GARMENTS]]


def best_of(lists: Iterable[Sequence[Hit]], k: int) -> list[Hit]:
    """Each article once, with its best score."""
    best: dict[str, Hit] = {}
    for hit in sorted((hit for hits in lists for hit in hits), key=lambda hit: -hit.score):
        best.setdefault(hit.article_id, hit)
    return list(best.values())[:k]


def search_street(
    whole: bytes, photo: Photo, detector: "Detector | None", embed: Embed, nearest: Nearest
) -> tuple[list[Hit], list[Spotted]]:
    """The best hits for the photo as a whole, and each garment's own. `whole` is the photo's rendition."""
    garments = garments_in(photo, detector) if detector else []
    vectors = embed([[whole], *([photo.crop(each.box)] for each in garments)])
    shares = [each.box[2] * each.box[3] / (photo.size[0] * photo.size[1]) for each in garments]
    found = nearest(np.vstack([vectors, _with_context(vectors[1:], vectors[0], max(shares, default=0))]))
    overall, own, blended = found[0], found[1 : len(vectors)], found[len(vectors) :]
    spotted = [Spotted(**vars(each), hits=hits) for each, hits in zip(garments, own, strict=True)]
    return best_of([overall, *blended], len(overall)), spotted


def _with_context(crops: Vectors, whole: Vectors, largest_share: float) -> Vectors:
    """A bad crop can be very like a wrong article. The whole photo outvotes it, unless it is mostly street."""
    blends = crops + min(largest_share / CLOSE_UP, 1) * whole
    return np.asarray(blends / np.linalg.norm(blends, axis=1, keepdims=True), np.float32)
