"""Can one photo of an article find that article?"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pipeline.model.folder import Floats
from trainer.data.splits import Indices
from trainer.evaluation.embedding import Embedded, lone_queries

RECALL_AT = (1, 5, 10)
SCORES_AT_ONCE = 2**24
# It asks about the same photos as "last_photo", so it stays out of the overall figures.
LAST_TO_FIRST = "last_to_first"
TASKS = {
    "last_photo": "the last photo finds the article's other photos",
    LAST_TO_FIRST: "the last photo finds the first",
    "street_photo": "a street photo finds its article",
    "altered_photo": "an altered copy finds an article's only photo",
}


class Search(NamedTuple):
    task: str
    queries: Floats
    gallery: Floats
    targets: Indices
    """Each query's one right answer, as a row of the gallery."""


def similarities(queries: Floats, gallery: Floats) -> Iterator[tuple[slice, Floats]]:
    rows = max(SCORES_AT_ONCE // len(gallery), 1)
    for start in range(0, len(queries), rows):
        yield slice(start, start + rows), queries[start : start + rows] @ gallery.T


def ranks(queries: Floats, gallery: Floats, targets: Indices) -> Indices:
    """From 1. A tie or a NaN counts against the target, so that a broken model cannot score."""
    found = np.empty(len(queries), np.intp)
    for rows, scores in similarities(queries, gallery):
        beaten = scores < np.take_along_axis(scores, targets[rows, None], 1) - 1e-6
        found[rows] = len(gallery) - beaten.sum(1)
    return found


def nearest_others(gallery: Floats, rows: Indices, count: int) -> Indices:
    """[rows, count], nearest first, each row's own self left out."""
    count = min(count, len(gallery) - 1)
    nearest = np.empty((len(rows), count), np.intp)
    for part, scores in similarities(gallery[rows], gallery):
        np.put_along_axis(scores, rows[part, None], -np.inf, 1)
        best = np.argpartition(-scores, max(count - 1, 0), axis=1)[:, :count]
        nearest[part] = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)
    return nearest


def retrieval_figures(found: Sequence[Indices]) -> dict[str, float]:
    """With one right answer, a query's average precision is 1 / rank."""
    joined = np.concatenate(found)
    recalls = {f"recall@{k}": float((joined <= k).mean()) for k in RECALL_AT}
    return {"queries": len(joined), **recalls, "mAP": float((1 / joined).mean())}


def searches(embedded: Embedded, catalog: int) -> Iterator[Search]:
    corpus = embedded.corpus
    gallery = np.flatnonzero(corpus.catalog == catalog)
    queries = embedded.queries[corpus.catalog[embedded.queries] == catalog]

    def search(task: str, vectors: Floats, among: Floats, articles: Indices) -> Search:
        return Search(task, vectors, among, np.searchsorted(gallery, articles))

    several = queries[np.array([len(corpus.shop_photos_of(each)) > 1 for each in queries.tolist()], bool)]
    if len(several):
        last = embedded.articles(several, slice(-1, None))
        yield search("last_photo", last, embedded.articles(gallery, slice(-1)), several)
        yield search(LAST_TO_FIRST, last, embedded.articles(gallery, slice(1)), several)

    street = np.flatnonzero(corpus.is_street)
    owners = corpus.owner[street]
    if (asked := np.isin(owners, queries)).any():
        vectors = embedded.fuse(embedded.features[street[asked], None])
        yield search("street_photo", vectors, embedded.whole[gallery], owners[asked])

    lone = lone_queries(corpus, embedded.queries)
    if (asked := corpus.catalog[lone] == catalog).any():
        yield search(
            "altered_photo",
            embedded.fuse(embedded.altered[asked, None]),
            embedded.whole[gallery],
            lone[asked],
        )
