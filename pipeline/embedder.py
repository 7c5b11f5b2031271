"""From articles' photos to their embeddings, on any engine."""

import hashlib
import threading
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from infra.errors import FashionDNAError
from pipeline.engines.choice import default_engine, load_engine
from pipeline.model.folder import Floats, Model
from pipeline.photos.decode import PhotoError

WORST_COSINE = 0.98
REMEMBERED_PHOTOS = 4096
# A stream reads ahead by a few groups of articles, and a group ends early at this many bytes.
GROUP_BYTES = 32 * 1024 * 1024

Article = Sequence[bytes]
# Where a photo's features will appear: the engine's batch, and the position in it.
_Ticket = tuple[Future[list[Floats | PhotoError]], int]


class Encoded(NamedTuple):
    embedding: Floats
    features: Floats
    """[photos, width]: what the embedding was fused from."""


class Embedder:
    """Ready and checked once constructed. Safe to share between threads."""

    def __init__(self, model: Model, engine: str | None, cache: Path) -> None:
        self.model = model
        self.engine_name = engine or default_engine()
        self.engine = load_engine(self.engine_name, model, cache)
        self._lanes = ThreadPoolExecutor(self.engine.lanes, thread_name_prefix="embed")
        self._recent: OrderedDict[bytes, _Ticket] = OrderedDict()
        self._lock = threading.Lock()
        self._check_golden()

    def embed(self, articles: Sequence[Article]) -> list[Floats | PhotoError]:
        """For each article, 128 floats of unit length, or the error that names its unreadable photo."""
        return list(map(_embedding, self._finish(self._start(articles))))

    def embed_stream(self, articles: Iterable[Article]) -> Iterator[Floats | PhotoError]:
        """Like `embed`, in order, for any number of articles."""
        return map(_embedding, self.encode_stream(articles))

    def encode_stream(self, articles: Iterable[Article]) -> Iterator[Encoded | PhotoError]:
        """Like `embed_stream`, with the features that a tagger reads."""
        started: deque[list[list[_Ticket]]] = deque()
        for group in _groups(articles, max(self.engine.batch_size, 4)):
            started.append(self._start(group))
            if len(started) > self.engine.lanes + 1:
                yield from self._finish(started.popleft())
        while started:
            yield from self._finish(started.popleft())

    def _start(self, articles: Sequence[Article]) -> list[list[_Ticket]]:
        digests = [[hashlib.sha256(photo).digest() for photo in article] for article in articles]
        with self._lock:
            unseen = {
                digest: photo
                for article, its_digests in zip(articles, digests, strict=True)
                for photo, digest in zip(article, its_digests, strict=True)
                if digest not in self._recent
            }
            waiting = list(unseen)
            for start in range(0, len(waiting), self.engine.batch_size):
                batch = waiting[start : start + self.engine.batch_size]
                future = self._lanes.submit(self.engine.encode, [unseen[digest] for digest in batch])
                self._recent.update({digest: (future, position) for position, digest in enumerate(batch)})
            tickets = [[self._recent[digest] for digest in its_digests] for its_digests in digests]
            # Oldest first and not least used, because one ticket keeps its whole batch in memory.
            while len(self._recent) > REMEMBERED_PHOTOS:
                self._recent.popitem(last=False)
        return tickets

    def _finish(self, tickets: list[list[_Ticket]]) -> list[Encoded | PhotoError]:
        try:
            articles = [[batch.result()[position] for batch, position in article] for article in tickets]
        except Exception:
            with self._lock:
                self._recent.clear()  # or a retry would be handed the same failure
            raise
        results: dict[int, Encoded | PhotoError] = {}
        by_photo_count = defaultdict(list)
        for index, photos in enumerate(articles):
            if error := _first_error(photos):
                results[index] = error
            else:
                by_photo_count[len(photos)].append(index)
        for indices in by_photo_count.values():
            features = np.array([articles[index] for index in indices])
            embeddings = self.engine.fuse(features)
            if not np.isfinite(embeddings).all():
                raise FashionDNAError(f"The {self.engine_name} engine gave numbers that are not finite")
            results.update(zip(indices, map(Encoded, embeddings, features), strict=True))
        return [results[index] for index in range(len(articles))]

    def _check_golden(self) -> None:
        articles, expected = self.model.golden()
        for embedding, golden in zip(self.embed(articles), expected, strict=True):
            if isinstance(embedding, PhotoError):
                raise FashionDNAError(f"The model in {self.model.path} has a bad golden photo: {embedding}")
            cosine = float(embedding @ golden)
            if not cosine >= WORST_COSINE:
                raise FashionDNAError(
                    f"The {self.engine_name} engine does not reproduce the golden outputs of model "
                    f"{self.model.version}: cosine {cosine:.3f}, where {WORST_COSINE} is the least allowed"
                )


def _embedding(result: Encoded | PhotoError) -> Floats | PhotoError:
    return result if isinstance(result, PhotoError) else result.embedding


def _first_error(photos: Sequence[Floats | PhotoError]) -> PhotoError | None:
    for number, photo in enumerate(photos, 1):
        if isinstance(photo, PhotoError):
            return PhotoError(f"photo {number} of {len(photos)}: {photo}")
    return None if photos else PhotoError("the article has no photos")


def _groups(articles: Iterable[Article], photos_per_group: int) -> Iterator[list[Article]]:
    group: list[Article] = []
    photos = size = 0
    for article in articles:
        count = max(len(article), 1)
        if group and (photos + count > photos_per_group or size > GROUP_BYTES):
            yield group
            group, photos, size = [], 0, 0
        group.append(article)
        photos += count
        size += sum(map(len, article))
    if group:
        yield group
