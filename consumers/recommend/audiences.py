"""The customers most likely to want a campaign's articles."""

from collections.abc import Sequence

import numpy as np

from consumers.recommend.assortment import Assortment
from consumers.recommend.events import VIEW, Array

# The rest of the catalogue is stood for by its best sellers and a sample of the others.
BEST_SELLERS, SAMPLED = 256, 256


def _log_sum(scores: Array) -> Array:
    return np.asarray(np.log(np.exp(scores - (top := scores.max(1, keepdims=True))).sum(1)) + top[:, 0])


def audience(shop: Assortment, article_ids: Sequence[str], k: int) -> list[tuple[str, float]]:
    """Customers, with the towers' chance that their next choice is one of these articles that they have not had."""
    shop.check_known(article_ids)
    scorer, events, ids = shop.scorer, shop.demand.events, list(dict.fromkeys(article_ids))
    numbers = np.array([events.articles.get(key, -1) for key in ids])
    others = np.argsort(-shop.demand.popularity.now, kind="stable")
    others = others[~np.isin(others, numbers)]
    stride = max((len(others) - BEST_SELLERS) // SAMPLED, 1)
    rivals = np.concatenate([others[:BEST_SELLERS], others[BEST_SELLERS::stride]])
    vectors = scorer.vectors([*ids, *(events.article_ids[number] for number in rivals)])
    stands_for = np.log(
        np.where(np.arange(len(vectors)) < len(ids) + BEST_SELLERS, 1, stride), dtype=np.float32
    )

    had = events.rows[np.isin(events["article"], numbers) & (events["action"] != VIEW)]
    columns = np.argsort(numbers)[np.searchsorted(np.sort(numbers), had["article"])]
    chances = np.zeros(len(events.customers))
    for customers, tastes in scorer.every_customer():
        start, scores = customers[0], tastes @ vectors.T + stands_for
        here = (had["customer"] >= start) & (had["customer"] <= customers[-1])
        scores[had["customer"][here] - start, columns[here]] = -1e4
        chances[customers] = np.exp(_log_sum(scores[:, : len(ids)]) - _log_sum(scores))
    names = list(events.customers)
    return [
        (names[each], float(chances[each]))
        for each in np.argsort(-chances, kind="stable")[:k]
        if chances[each]
    ]
