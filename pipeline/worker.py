"""The FashionDNA worker: from `articles` to one model version's embeddings."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, repeat
from typing import NamedTuple

from prometheus_client import Counter, Histogram
from pydantic import ValidationError

from infra.chunks import chunks
from infra.diskmap import DiskMap
from infra.errors import UnavailableError
from infra.kafka import groups
from infra.kafka.loop import Stage
from infra.kafka.reading import read_topic
from infra.kafka.records import Output, Record, refuse
from infra.monitoring import SECONDS
from infra.service import Context
from infra.stores.objects import MissingObjectError, Objects
from pipeline.embedder import Embedder
from pipeline.model.tags import Seen, Tagger
from pipeline.photos.decode import PhotoError, decode_photo
from pipeline.registry import open_model
from pipeline.spread import Spread
from schemas import topics
from schemas.records import Article, Embedding, Tag
from schemas.revisions import time_of

# A batch is sized to take about this long, since a live event may wait behind two of them.
BATCH_SECONDS = 0.4
FEWEST_ARTICLES, MOST_ARTICLES = 12, 4096
UNCHANGED_ARTICLES = 128  # these cost next to nothing, but each batch costs a transaction
ARTICLES_READ_AHEAD = 128
GIVE_WAY_SECONDS = 10

PHOTOS = Counter(
    "fashiondna_photos_embedded", "Photos of articles that went through the network.", ["version"]
)
DELAY = Histogram(
    "fashiondna_embedding_delay_seconds",
    "From an event's arrival to its embedding.",
    ["version"],
    buckets=SECONDS,
)


class Look(NamedTuple):
    """What a model makes of an article's photos."""

    embedding: list[float]
    tags: list[Tag]


class Worker(Stage):
    batch_size = FEWEST_ARTICLES
    batches_in_flight = 2  # the engine stays busy while a batch is read or committed

    def __init__(self, context: Context, version: str) -> None:
        settings = context.settings
        self.group = groups.worker(version)
        self._kafka, self._version, self._topic = context.kafka, version, topics.embeddings(version)
        self._context = context
        model = open_model(settings, version)
        self._embedder, self._tagger = Embedder(model, settings.engine, settings.cache), Tagger.of(model)
        self._objects, self._spread = Objects(settings), Spread(version)
        self._readers = ThreadPoolExecutor(32 if "://" in settings.store_location else 1)
        self._last = DiskMap()  # article to its last embedding record
        self._inherited = DiskMap()  # article to the revision that the topic had at the start

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        self._last.clear()
        self._inherited.clear()
        for written in chunks(read_topic(self._kafka, self._topic, dict.fromkeys(notes, 0))):
            self._last.update((record.key, record.text) for record in written)
            self._inherited.update((record.key, record.revision) for record in written)
        return {}

    def process(self, batch: list[Record]) -> list[Output]:
        outputs: dict[int, Output] = {}  # by place in the batch, since their order is the article's history
        unseen: dict[int, Article] = {}
        for place, record in enumerate(batch):
            if self._is_replayed(record):
                continue
            if record.value is None:
                self._last.discard(record.key)
                outputs[place] = Output(self._topic, record.key, None, record.headers, record.partition)
                continue
            try:
                article = Article.model_validate_json(record.value)
            except ValidationError as error:
                outputs[place] = refuse(record, "worker", error)
                continue
            if (known := self._reusable(article)) is not None:
                outputs[place] = self._write(record, article, known, {topics.REUSED_HEADER: "1"})
            else:
                unseen[place] = article
        for (place, article), result in zip(unseen.items(), self._embed(list(unseen.values())), strict=True):
            if isinstance(result, str):
                outputs[place] = refuse(batch[place], "worker", result, article.origin)
            else:
                outputs[place] = self._write(batch[place], article, result, {})
        return [outputs[place] for place in sorted(outputs)]

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._spread.close()

    def _is_replayed(self, record: Record) -> bool:
        """A group's offsets can expire, and a broker whose groups are half loaded gives out older ones."""
        return "" < record.revision <= (self._inherited.get(record.key) or "")

    def _reusable(self, article: Article) -> Look | None:
        """A rendition's key holds its content hash, so the same keys give the same vector. Tags follow the source."""
        try:
            last = Embedding.model_validate_json(self._last.get(article.article_id) or "")
        except ValidationError:
            return None
        if sorted(last.photos) != sorted(article.photos) or (self._tagger and last.source != article.source):
            return None
        return Look(last.embedding, last.tags)

    def _embed(self, articles: list[Article]) -> list[Look | str]:
        """A result for each, or the reason why there is none."""
        if not articles:
            self.batch_size = max(self.batch_size, UNCHANGED_ARTICLES)
            return []
        self._give_way()
        began = time.monotonic()
        results = list(zip(articles, self._embedder.encode_stream(self._renditions(articles)), strict=True))
        seen = [
            Seen(result.features, article.source)
            for article, result in results
            if not isinstance(result, PhotoError)
        ]
        self._spread.observe(
            [result.embedding for _, result in results if not isinstance(result, PhotoError)]
        )
        tags = iter(self._tagger.tags(seen)) if self._tagger else repeat([])
        PHOTOS.labels(self._version).inc(sum(len(article.photos) for article in articles))
        fitting = int(len(articles) * BATCH_SECONDS / (time.monotonic() - began))
        self.batch_size = max(FEWEST_ARTICLES, min(fitting, 2 * self.batch_size, MOST_ARTICLES))
        return [
            self._discard_damaged(article)
            if isinstance(result, PhotoError)
            else Look(result.embedding.tolist(), [Tag(**tag) for tag in next(tags)])
            for article, result in results
        ]

    def _discard_damaged(self, article: Article) -> str:
        """Intake makes a rendition again only where there is none."""
        for key in article.photos:
            with suppress(MissingObjectError):
                try:
                    decode_photo(self._objects.get(key), (1, 1))
                except PhotoError:
                    self._objects.delete(key)
        return "a stored rendition is missing or damaged: onboard the article again"

    def _give_way(self) -> None:
        """A version that is not live pauses while the live one lags, though not for so long as to leave its group."""
        deadline = time.monotonic() + GIVE_WAY_SECONDS
        while (live := self._context.switch.live) != self._version and time.monotonic() < deadline:
            if not self._context.health.lags.get(groups.worker(live).name):
                return
            time.sleep(0.02)

    def _renditions(self, articles: list[Article]) -> Iterator[list[bytes]]:
        return chain.from_iterable(
            self._readers.map(self._read, articles[start : start + ARTICLES_READ_AHEAD])
            for start in range(0, len(articles), ARTICLES_READ_AHEAD)
        )

    def _read(self, article: Article) -> list[bytes]:
        try:
            return [self._objects.get(key) for key in article.photos]
        except MissingObjectError:
            if next(self._objects.ages("photos"), None) is None:  # unmounted, or not the one that intake uses
                raise UnavailableError(
                    f"the object store at {self._objects.location} has no photos"
                ) from None
            return []

    def _write(self, record: Record, article: Article, look: Look, headers: dict[str, str]) -> Output:
        embedding = Embedding.model_construct(**vars(article), model_version=self._version, **look._asdict())
        self._last[record.key] = text = embedding.model_dump_json()
        DELAY.labels(self._version).observe((datetime.now(UTC) - time_of(article.origin)).total_seconds())
        return Output(self._topic, record.key, text.encode(), record.headers | headers, record.partition)
