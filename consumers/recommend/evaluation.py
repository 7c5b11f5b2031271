"""How well a model foresees each customer's next choice, beside popularity."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from consumers.recommend.articles import Article
from consumers.recommend.events import Array, Events
from consumers.recommend.model import Model
from consumers.recommend.popularity import popularity
from consumers.recommend.scoring import Scorer

CANDIDATES = 200
MOST_CUSTOMERS, CUSTOMERS_AT_ONCE = 4000, 100
POPULAR_DAYS = 90


def _best(scores: Array, count: int) -> Array:
    best = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
    best = best[np.argsort(-scores[best], kind="stable")]
    return np.asarray(best[np.isfinite(scores[best])])


def exact_lists(
    model: Model, past: Events, customers: Array, offered: Sequence[str], new: Sequence[Article] = ()
) -> dict[str, list[list[str]]]:
    """Each method's best articles for each customer, with the candidates found by a plain scan."""
    fresh = model.encode(new)
    scorer = Scorer(model, past, popularity(past), lambda ids: model.articles.take(ids, fresh))
    vectors, rows = scorer.vectors(offered), {article_id: row for row, article_id in enumerate(offered)}
    recent = past.interest * (past["day"] > past["day"][-1] - POPULAR_DAYS)
    counts = np.bincount(past["article"], recent, len(past.articles) + 1)
    popular = [offered[row] for row in np.argsort(-counts[[past.articles.get(key, -1) for key in offered]])]
    lists: dict[str, list[list[str]]] = {"popularity": [], "towers": [], "ranker": []}
    for start in range(0, len(customers), CUSTOMERS_AT_ONCE):
        numbers = customers[start : start + CUSTOMERS_AT_ONCE]
        asking, found = scorer.customers(numbers), []
        for number, scores in zip(numbers, asking.vectors @ vectors.T, strict=True):
            had = past.had(number)
            scores[[rows[article_id] for article_id in had if article_id in rows]] = -np.inf
            found.append([offered[row] for row in _best(scores, CANDIDATES)])
            lists["popularity"].append([key for key in popular[: CANDIDATES + len(had)] if key not in had])
        lists["towers"] += found
        for ids, (_, ranked) in zip(found, scorer.scores(asking, found), strict=True):
            lists["ranker"].append([ids[row] for row in np.argsort(-ranked, kind="stable")])
    return lists


def ranks_of(lists: Sequence[Sequence[str]], truths: Sequence[str]) -> Array:
    """From 0, and infinite where the list misses."""
    pairs = zip(lists, truths, strict=True)
    return np.array([listed.index(truth) if truth in listed else np.inf for listed, truth in pairs])


def gains(ranks: Array) -> Array:
    """Each list's NDCG@10."""
    return np.asarray((ranks < 10) / np.log2(ranks + 2))


def compare(model: Model, events: Events, weights: Array, cut: int) -> dict[str, Any] | None:
    """With everything as it stood before event `cut`. None where no known customer chose anything after it."""
    past = events.before(cut)
    later = cut + np.flatnonzero(weights[cut:] * past.counts(events["customer"][cut:]))
    if not len(later):
        return None
    later = later[weights[later] == weights[later].max()]  # purchases, where the shop has any
    customers, first = np.unique(events["customer"][later], return_index=True)
    sample = np.random.default_rng(0).permutation(len(customers))[:MOST_CUSTOMERS]
    truths = [events.article_ids[article] for article in events["article"][later[first[sample]]]]
    offered = [events.article_ids[article] for article in np.unique(past["article"])]
    methods = {}
    for method, lists in exact_lists(model, past, customers[sample], offered).items():
        ranks = ranks_of(lists, truths)
        methods[method] = {
            "recall_at_50": float((ranks < 50).mean()),
            "ndcg_at_10": float(gains(ranks).mean()),
        }
    return {"from": str(np.datetime64(int(events["day"][cut]), "D")), "customers": len(sample), **methods}
