"""Embedding records, as the stream would make them, with no servers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from benchmarks.datasets import Article
from pipeline.embedder import Embedder
from pipeline.model.folder import Floats
from pipeline.photos.decode import PhotoError, make_rendition
from schemas.records import STARTER, Embedding

STAMP = f"{0:017}-{0:04}-{0:016}"


def record_of(article_id: str, vector: Floats, **fields: Any) -> Embedding:
    defaults = {"origin": STAMP, "revision": STAMP, "model_version": STARTER, "photos": [f"{article_id}/0"]}
    return Embedding(article_id=article_id, embedding=vector.tolist(), **defaults | fields)


class Studio:
    """Embeds articles, and keeps their renditions by key."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.renditions: dict[str, bytes] = {}

    def embed(self, photos: Mapping[str, Iterable[bytes]]) -> list[Embedding]:
        keys = {}
        for article_id, originals in photos.items():
            own = {f"{article_id}/{place}": make_rendition(photo) for place, photo in enumerate(originals)}
            self.renditions |= own
            keys[article_id] = list(own)
        vectors = self._embedder.embed_stream([self.renditions[key] for key in own] for own in keys.values())
        records = []
        for (article_id, own_keys), vector in zip(keys.items(), vectors, strict=True):
            if isinstance(vector, PhotoError):
                raise vector
            records.append(record_of(article_id, vector, photos=own_keys))
        return records

    def embed_articles(self, articles: Sequence[Article]) -> list[Embedding]:
        records = self.embed(
            {each.article_id: (path.read_bytes() for path in each.photos) for each in articles}
        )
        return [
            record.model_copy(update={"style_id": article.style_id, "attributes": article.attributes})
            for record, article in zip(records, articles, strict=True)
        ]
