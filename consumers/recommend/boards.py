"""A mood board for each customer cluster: what its members want more than other customers do."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from consumers.recommend.alternatives import style_of, varied
from consumers.recommend.articles import code
from consumers.recommend.assortment import Assortment, Choice
from consumers.recommend.events import INTEREST, Array

# Traits are counted on this many of a cluster's most wanted articles.
DESCRIBED_BY, TRAITS = 300, 5
SMALLEST_TRAIT_SHARE, SMALLEST_TRAIT_LIFT = 0.1, 1.2


@dataclass(frozen=True)
class Trait:
    name: str
    value: str
    share: float
    """Of what the cluster wants."""
    lift: float
    """Against the share among all customers."""


@dataclass(frozen=True)
class Board:
    segment: str
    customers: int
    traits: list[Trait]
    articles: list[Choice]


def boards(shop: Assortment, clusters: pa.Table, k: int) -> list[Board]:
    """The largest cluster first. An article's score is how much more of the cluster's interest it has than of all."""
    events, segments = shop.demand.events, clusters["segment"].to_pylist()
    sizes = dict(Counter(segments).most_common())
    if not sizes or not len(events):
        return []
    places = {name: place for place, name in enumerate(sizes)}
    member_of = np.full(len(events.customers) + 1, -1)  # the last is for anonymous events
    numbers = [events.customers.get(each, -1) for each in clusters["customer_id"].to_pylist()]
    member_of[numbers], member_of[-1] = [places[name] for name in segments], -1
    rows, width = events.rows[member_of[events["customer"]] >= 0], len(events.articles)
    cells = member_of[rows["customer"]] * width + rows["article"]
    wanted = np.bincount(cells, INTEREST[rows["action"]], len(sizes) * width).reshape(-1, width)

    def shares(counts: Array) -> Array:
        return np.asarray(counts / (counts.sum() + 1e-9))

    everyone, result = _trait_shares(shop, wanted.sum(0)), []
    for (segment, size), counts in zip(sizes.items(), wanted, strict=True):
        surplus = shares(counts) - shares(wanted.sum(0)) * (len(sizes) > 1)
        best = {events.article_ids[each]: float(surplus[each]) for each in _most(surplus)}
        cards = shop.space.cards(list(best))
        shown = (  # those with photos first
            (Choice(key, best[key]), style_of(cards[key]) if key in cards else code(key))
            for key in dict.fromkeys([*cards, *best])
            if shop.is_available(key)
        )
        result.append(Board(segment, size, _traits(_trait_shares(shop, counts), everyone), varied(shown, k)))
    return result


def _most(values: Array) -> Array:
    best = np.argsort(-values, kind="stable")[:DESCRIBED_BY]
    return np.asarray(best[values[best] > 0])


def _trait_shares(shop: Assortment, counts: Array) -> dict[tuple[str, str], float]:
    """Estimated on articles drawn in proportion to `counts`."""
    totals = np.cumsum(counts)
    drawn = np.searchsorted(totals, totals[-1] * (np.arange(DESCRIBED_BY) + 0.5) / DESCRIBED_BY)
    ids = [shop.demand.events.article_ids[each] for each in drawn]
    cards = shop.space.cards(sorted(set(ids)))
    described = [cards[key].attributes for key in ids if key in cards]
    found = Counter(
        (name, value) for each in described for name, values in each.items() for value in set(values)
    )
    return {trait: count / len(described) for trait, count in found.items()}


def _traits(own: dict[tuple[str, str], float], everyone: dict[tuple[str, str], float]) -> list[Trait]:
    traits = [
        Trait(*trait, share, share / max(everyone.get(trait, 0), 1 / DESCRIBED_BY))
        for trait, share in own.items()
    ]
    telling = [
        each for each in traits if each.share >= SMALLEST_TRAIT_SHARE and each.lift >= SMALLEST_TRAIT_LIFT
    ]
    return sorted(telling, key=lambda each: -each.share * np.log(each.lift))[:TRAITS]
