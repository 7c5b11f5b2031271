"""The vectors that an evaluation needs, from one pass of the backbone over each photo."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from infra.settings import Settings
from pipeline.embedder import Embedder
from pipeline.engines.base import Engine
from pipeline.model.folder import Floats, Model, fingerprint
from pipeline.model.tags import Seen
from schemas.records import DIMENSIONS
from trainer.console import Console
from trainer.data.corpus import Corpus
from trainer.data.features import altered_views, extract, plain_views
from trainer.data.splits import Indices

PLAIN_FILE = "plain.npy"
QUERIES_PER_CATALOG = 2000
ARTICLES_AT_ONCE = 1024


@dataclass(frozen=True)
class Embedded:
    corpus: Corpus
    queries: Indices
    """The articles that the figures are about. The gallery is every article of their catalogue."""
    features: Floats
    altered: Floats
    """The features of an altered copy, for each of `lone_queries`."""
    fuse: Callable[[Floats], Floats]

    @cached_property
    def whole(self) -> Floats:
        """Each article as it is served."""
        return self.articles(np.arange(len(self.corpus)), slice(None))

    def articles(self, articles: Indices, part: slice) -> Floats:
        """From that part of each article's shop photos, or from its only one where the part is empty."""
        embeddings = np.empty((len(articles), DIMENSIONS), np.float32)
        for start in range(0, len(articles), ARTICLES_AT_ONCE):
            photos = map(self.corpus.shop_photos_of, articles[start : start + ARTICLES_AT_ONCE].tolist())
            sets = [each[part] if len(each) > 1 else each for each in photos]
            embeddings[start : start + len(sets)] = self._fuse_sets(sets)
        return embeddings

    def seen(self, articles: Indices) -> list[Seen]:
        """As the tagger meets them when it serves: with no source where the record names none."""
        return [
            Seen(self.features[self.corpus.shop_photos_of(each)], self.corpus.details(each).source)
            for each in articles.tolist()
        ]

    def _fuse_sets(self, sets: Sequence[Indices]) -> Floats:
        by_size = defaultdict(list)
        for row, photos in enumerate(sets):
            by_size[len(photos)].append(row)
        embeddings = np.empty((len(sets), DIMENSIONS), np.float32)
        for rows in by_size.values():
            embeddings[rows] = self.fuse(self.features[np.array([sets[row] for row in rows])])
        return embeddings


def choose_queries(corpus: Corpus, articles: Indices) -> Indices:
    """Whole styles, in the order of their hashes, up to a bound for each catalogue."""
    ordered = articles[np.argsort(corpus.position[articles], kind="stable")]
    kept = [
        ordered[corpus.catalog[ordered] == each][:QUERIES_PER_CATALOG] for each in range(len(corpus.catalogs))
    ]
    return np.sort(np.concatenate(kept))


def lone_queries(corpus: Corpus, queries: Indices) -> Indices:
    """Those with no second photo to search with."""
    return np.extract(np.diff(corpus.first_photo)[queries] == 1, queries)


def serving_engine(model: Model, settings: Settings) -> Engine:
    """Checked against the model's golden outputs."""
    return Embedder(model, settings.engine, settings.cache).engine


def embed_with_each(
    models: Sequence[Model],
    corpus: Corpus,
    queries: Indices,
    settings: Settings,
    scratch: Path,
    console: Console,
) -> Iterator[Embedded]:
    """Models with the same backbone, as a fast-trained version and its base, encode each photo only once."""
    for model in models:
        folder = scratch / _backbone_fingerprint(model)
        yield embed_corpus(corpus, queries, serving_engine(model, settings), folder, console)


def _backbone_fingerprint(model: Model) -> str:
    weights = {name: value for name, value in model.weights().items() if name.startswith("photo.")}
    return fingerprint(model.spec, weights | model.activation_ranges())


def embed_corpus(
    corpus: Corpus, queries: Indices, engine: Engine, folder: Path, console: Console
) -> Embedded:
    folder.mkdir(parents=True, exist_ok=True)
    features = extract(plain_views(corpus), engine, folder / PLAIN_FILE, "encoding photos", console)
    # One fixed seed, so that every model is asked the same.
    copies = altered_views(corpus, corpus.first_photo[lone_queries(corpus, queries)].tolist(), 1, seed=[0])
    altered = extract(copies, engine, folder / "queries.npy", "encoding queries", console)
    return Embedded(corpus, queries, features, altered, engine.fuse)
