"""Finding the same article under another id: embeddings name a few candidates, and the photos decide."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from consumers.checks.catalogue import Catalogue, vectors
from consumers.checks.pictures import Picture, read_picture, same_picture
from infra.stores.objects import MissingObjectError
from pipeline.photos.decode import PhotoError
from schemas.checks import Duplicate
from schemas.records import Embedding

# A cropped copy of one of an article's photos has a cosine down to 0.8, and is nearly always its nearest.
CANDIDATES = 6
LEAST_COSINE = 0.65
# Only for the nearest few are the other views compared too, and only the first ones.
THOROUGH_CANDIDATES = 2
VIEWS = 8
REMEMBERED_PICTURES = 512


class DuplicateFinder:
    def __init__(self, catalogue: Catalogue, read_photo: Callable[[str], bytes]) -> None:
        self._catalogue, self._read_photo = catalogue, read_photo
        self._picture = lru_cache(REMEMBERED_PICTURES)(self._read_picture)

    def candidates(self, articles: Sequence[Embedding]) -> dict[str, list[str]]:
        found = self._catalogue.neighbours.nearest(vectors(articles), CANDIDATES + 1, LEAST_COSINE)
        return {
            article.article_id: [other for other in near if other != article.article_id][:CANDIDATES]
            for article, near in zip(articles, found, strict=True)
        }

    def find(
        self, article: Embedding, candidates: Sequence[str], before: Sequence[Duplicate] = ()
    ) -> list[Duplicate]:
        """What was found `before` is kept with no second look, while both articles still have those photos."""
        found = {each.article_id: each for each in self._still_true(article, before)}
        for rank, other in enumerate(filter(None, map(self._catalogue.get, candidates))):
            views = VIEWS if rank < THOROUGH_CANDIDATES else 1
            if other.article_id not in found and (shared := self._shared_photo(article, other, views)):
                found[other.article_id] = _duplicate(article, other, "photo", shared)
        for other, shared in self._catalogue.sharing_a_barcode(article):
            found.setdefault(other.article_id, _duplicate(article, other, "ean", shared))
        return sorted(found.values(), key=lambda each: (-each.similarity, each.article_id))

    def _still_true(self, article: Embedding, before: Sequence[Duplicate]) -> Iterator[Duplicate]:
        for each in before:
            other = self._catalogue.get(each.article_id)
            if other and each.evidence == "photo" and each.shared in _photo_pairs(article, other, VIEWS):
                yield _duplicate(article, other, "photo", each.shared)

    def _shared_photo(self, article: Embedding, other: Embedding, views: int) -> tuple[str, str] | None:
        for keys in _photo_pairs(article, other, views):
            own, theirs = map(self._picture, keys)
            if own is not None and theirs is not None and same_picture(own, theirs):
                return keys
        return None

    def _read_picture(self, key: str) -> Picture | None:
        try:
            return read_picture(self._read_photo(key))
        except (MissingObjectError, PhotoError):  # withdrawn meanwhile, or the worker's to report
            return None


def _photo_pairs(article: Embedding, other: Embedding, views: int) -> list[tuple[str, str]]:
    """One of a pair is a main photo, since colourways often share a size chart or a close-up."""
    own, theirs = article.photos[:views], other.photos[:views]
    return [(own[0], photo) for photo in theirs] + [(photo, theirs[0]) for photo in own[1:]]


def _duplicate(
    article: Embedding, other: Embedding, evidence: Literal["photo", "ean"], shared: tuple[str, str]
) -> Duplicate:
    cosine = round(float(np.dot(article.embedding, other.embedding)), 4)
    return Duplicate(article_id=other.article_id, evidence=evidence, shared=shared, similarity=cosine)
