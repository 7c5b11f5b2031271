"""What is bought together."""

import numpy as np
from scipy.sparse import csr_matrix

from consumers.recommend.events import RETURN, SALE, Array, Events

BASKET_DAYS = 1
# A larger order is a shop's or a wardrobe's, and no look.
LARGEST_BASKET = 12
COMPANIONS, FEWEST_TIMES, SMALLEST_LIFT = 12, 2, 3


def baskets_of(events: Events) -> csr_matrix:
    """[baskets, articles] of 0 and 1: what a customer bought with no pause of over a day, and kept."""
    rows = events.rows[events.by_customer]
    pairs = rows["customer"].astype(np.int64) * len(events.articles) + rows["article"]
    kept = (
        (rows["action"] == SALE) & (rows["customer"] >= 0) & ~np.isin(pairs, pairs[rows["action"] == RETURN])
    )
    rows = rows[kept]
    begins = (np.diff(rows["customer"], prepend=-1) != 0) | (np.diff(rows["day"], prepend=0) > BASKET_DAYS)
    cells = np.cumsum(begins) - 1, rows["article"]
    baskets = csr_matrix((np.ones(len(rows), np.float32), cells), (begins.sum(), len(events.articles))).sign()
    sizes = baskets.getnnz(1)
    return baskets[(sizes > 1) & (sizes <= LARGEST_BASKET)]


def companions_of(baskets: csr_matrix, kinds: Array) -> dict[int, dict[int, int]]:
    """For each article, those of another or of no kind (-1) that it is bought with far more often than by chance."""
    together, alone = (baskets.T @ baskets).tocoo(), baskets.getnnz(0)
    first, second, times = together.row, together.col, together.data
    # Less one, since among millions of pairs many meet twice by chance.
    lift = (times - 1) * baskets.shape[0] / alone[first] / alone[second]
    other = (first != second) & ((kinds[first] != kinds[second]) | (kinds[first] < 0))
    telling = np.flatnonzero(other & (times >= FEWEST_TIMES) & (lift >= SMALLEST_LIFT))
    companions: dict[int, dict[int, int]] = {}
    for pair in telling[np.argsort(-times[telling], kind="stable")]:
        if len(own := companions.setdefault(int(first[pair]), {})) < COMPANIONS:
            own[int(second[pair])] = int(times[pair])
    return companions
