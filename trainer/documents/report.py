"""The evaluation report: one HTML file, with its photos inside."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from pipeline.photos.decode import decode_photo
from trainer.data.corpus import Corpus
from trainer.data.splits import Indices
from trainer.documents.rendering import render
from trainer.documents.tables import tables
from trainer.evaluation.embedding import Embedded
from trainer.evaluation.metrics import Metrics
from trainer.evaluation.retrieval import nearest_others

EXAMPLES = 16
NEIGHBOURS = 5
THUMBNAIL = (150, 190)


class Shown(NamedTuple):
    jpeg: str
    caption: str
    is_match: bool


class Example(NamedTuple):
    query: Shown
    neighbours: list[list[Shown]]
    """For each model."""


def report_page(metrics: Mapping[str, Metrics], embedded: Sequence[Embedded], every_article: bool) -> str:
    """Takes the same models in the same order, the one under test first."""
    examples = [_example(embedded, article) for article in islice(_example_articles(embedded[0]), EXAMPLES)]
    compared = list(tables(*metrics.values()))
    return render(
        "report.html", versions=list(metrics), tables=compared, examples=examples, every_article=every_article
    )


def _example_articles(embedded: Embedded) -> Iterator[int]:
    """One article of each style, the one with most photos, from each catalogue in turn."""
    corpus, queries = embedded.corpus, embedded.queries
    ordered = queries[np.lexsort((corpus.position[queries], -np.diff(corpus.first_photo)[queries]))]
    ordered = ordered[np.sort(np.unique(corpus.style[ordered], return_index=True)[1])]
    turns = zip_longest(
        *(ordered[corpus.catalog[ordered] == each].tolist() for each in range(len(corpus.catalogs)))
    )
    return (article for article in chain.from_iterable(turns) if article is not None)


def _example(models: Sequence[Embedded], article: int) -> Example:
    corpus = models[0].corpus
    photos, gallery = corpus.photos_of(article), np.flatnonzero(corpus.catalog == corpus.catalog[article])
    own = np.searchsorted(gallery, [article])

    def neighbours(embedded: Embedded) -> Indices:
        vectors = embedded.whole[gallery]
        if len(photos) == 1:
            return gallery[nearest_others(vectors, own, NEIGHBOURS).ravel()]
        vectors[own] = embedded.fuse(
            embedded.features[None, np.intersect1d(photos[:-1], corpus.shop_photos_of(article))]
        )
        query = embedded.fuse(embedded.features[None, photos[-1:]])[0]
        return gallery[np.argsort(-vectors @ query)[:NEIGHBOURS]]

    found = [
        [_shown(corpus, corpus.first_photo[each], each == article) for each in neighbours(model)]
        for model in models
    ]
    return Example(_shown(corpus, photos[-1], False), found)


def _shown(corpus: Corpus, photo: int, is_match: bool) -> Shown:
    details, image = corpus.details(corpus.owner[photo]), decode_photo(corpus.photo(photo), THUMBNAIL)
    image.thumbnail(THUMBNAIL)
    encoded = BytesIO()
    image.save(encoded, "JPEG", quality=80)
    return Shown(base64.b64encode(encoded.getvalue()).decode(), details.title or details.article_id, is_match)
