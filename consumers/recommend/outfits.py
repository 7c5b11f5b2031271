"""Fitting what completes a look, on what is bought together and what is worn together."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_matrix

from consumers.recommend import worn
from consumers.recommend.articles import Article
from consumers.recommend.baskets import baskets_of, companions_of
from consumers.recommend.catalogue import read_catalogue
from consumers.recommend.compatibility import (
    FEWEST_OUTFITS,
    Outfits,
    held_out_accuracy,
    learn,
    less_kind_means,
)
from consumers.recommend.events import Array, Events
from consumers.recommend.fit import read_demand
from consumers.recommend.looks import NAME, Stylist
from consumers.recommend.packing import DamagedFitError
from infra.settings import Settings
from infra.stores.objects import MissingObjectError, Objects, digest
from pipeline.promotion.fitted import Fitted
from schemas.records import DIMENSIONS

MOST_KINDS, MOST_BASKETS, ARTICLES_COMPARED = 500, 60_000, 5000


def fit_stylist(events: Events, catalogue: Mapping[str, Article], seen: Outfits | None) -> Stylist:
    """`seen` are worn outfits, with plain embeddings for looks and kinds of their own."""
    articles = [catalogue.get(key) or Article(key) for key in dict.fromkeys([*events.articles, *catalogue])]
    named = [article.kind for article in articles]
    kinds = {
        name: place for place, (name, _) in enumerate(Counter(filter(None, named)).most_common(MOST_KINDS))
    }
    kind = np.array([kinds.get(name or "", -1) for name in named], np.int64)
    shown = np.flatnonzero((kind >= 0) & np.array([each.embedding is not None for each in articles], bool))
    vectors = np.array([articles[row].embedding for row in shown], np.float32).reshape(-1, DIMENSIONS)
    baskets = baskets_of(events)
    companions = {
        articles[row].article_id: [
            (articles[other].article_id, named[other], times) for other, times in own.items()
        ]
        for row, own in companions_of(baskets, kind).items()
    }
    stylist = Stylist(
        {}, [], companions, {"bought": baskets.shape[0], "worn": 0, "accuracy": None, "questions": 0}
    )
    if not len(shown):
        return stylist

    looks = less_kind_means(vectors, kind[shown])
    means = np.zeros((len(kinds), DIMENSIONS), np.float32)
    means[kind[shown]] = vectors - looks
    chosen = shown[shown < baskets.shape[1]]  # the articles of `events` come first
    drawn = np.random.default_rng(0).permutation(baskets.shape[0])[:MOST_BASKETS]
    basket, rows = baskets[drawn][:, chosen].nonzero()
    outfits, shop_kinds = Outfits(looks[rows], basket, kind[chosen][rows]), kind[chosen][rows]
    if seen:
        sample = np.random.default_rng(0).permutation(len(shown))[:ARTICLES_COMPARED]
        nearest = [sample[(vectors[sample] @ look).argmax()] for look in seen.looks]
        shop_kinds = np.concatenate([shop_kinds, kind[shown[nearest]]])
        outfits = Outfits(
            np.vstack([outfits.looks, less_kind_means(seen.looks, seen.kind)]),
            np.concatenate([basket, MOST_BASKETS + seen.outfit]),
            np.concatenate([outfits.kind, len(kinds) + seen.kind]),
        )
        stylist.report["worn"] = len(np.unique(seen.outfit))
    size = outfits.outfit.max(initial=0) + 1, len(kinds)
    members = csr_matrix((np.ones(len(shop_kinds)), (outfits.outfit, shop_kinds)), size).sign()
    outfits = outfits.only(np.flatnonzero(outfits.rest.any(1)))
    if len(np.unique(outfits.outfit)) < FEWEST_OUTFITS:  # then alike goes with alike
        outfits = Outfits(looks, np.zeros(len(looks), np.int64), np.zeros(len(looks), np.int64))
    elif measured := held_out_accuracy(outfits):
        stylist.report["accuracy"], stylist.report["questions"] = measured
    arrays: dict[str, Array] = {
        "matrix": learn(outfits),
        "spread": looks.T @ looks / len(looks),
        "means": means,
        "together": (members.T @ members).toarray(),
    }
    conditions: list[set[tuple[str, str]]] = [set() for _ in kinds]
    for row in shown:
        conditions[kind[row]].update(articles[row].kind_conditions())
    return Stylist(
        arrays,
        [(name, sorted(each)) for name, each in zip(kinds, conditions, strict=True)],
        companions,
        stylist.report,
    )


def fit_outfits(
    settings: Settings,
    version: str,
    events: Events,
    catalogue: Mapping[str, Article],
    progress: worn.Progress,
) -> Stylist:
    """Worn garments are embedded once for a model version, and carried from fit to fit."""
    try:
        data = Objects(settings).get(worn.KEY)
    except MissingObjectError:
        return fit_stylist(events, catalogue, None)
    garments, name, vectors = worn.read_worn(data), f"worn.{digest(data)}", None
    with suppress(DamagedFitError):
        vectors = Stylist.from_bytes(Fitted(settings, NAME).load(version) or b"").arrays.get(name)
    if vectors is None:
        vectors = worn.embed(
            settings, version, garments.photos, lambda done: progress(done, len(garments.photos))
        )
    stylist = fit_stylist(events, catalogue, Outfits(vectors, garments.outfit, garments.kind))
    stylist.arrays[name] = vectors
    return stylist


def refit(settings: Settings, version: str) -> bytes:
    catalogue = read_catalogue(settings, version)
    return fit_outfits(settings, version, read_demand(settings).events, catalogue, lambda *_: None).to_bytes()
