"""How much each article is wanted at the time of some event, from the events before it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from consumers.recommend.events import Array, Events

# A half-life in days, and how many earlier events a customer needs to count: regulars want other things.
COUNTS = ((14, 0), (3, 0), (60, 0), (365, 0), (14, 1), (90, 1), (30, 4))
# Days ago: the coming weeks as they were last year, and the weeks before those. Their ratio is the season.
WINDOWS = ((365, 290), (455, 365))
SIGNALS = len(COUNTS) + len(WINDOWS) + 2
FEWEST_LAUNCHES = 20


@dataclass(frozen=True)
class Popularity:
    counts: Array
    """[articles + 1, COUNTS + WINDOWS]. The last row is for any article that has no feedback."""
    ages: Array
    """Days since each article's first event, or -1."""

    @property
    def now(self) -> Array:
        return self.counts[:-1, 0]

    @cached_property
    def best_first(self) -> Array:
        order = np.argsort(-self.now, kind="stable")
        return order[self.now[order] > 0]

    def signals(self, articles: Array) -> Array:
        """[..., SIGNALS] for the networks."""
        ages = self.ages[articles][..., None]
        parts = [np.log1p(3 * self.counts[articles]) / 2 - 0.5, np.log1p(ages.clip(0)) / 2 - 2, ages < 0]
        return np.concatenate(parts, -1, dtype=np.float32)

    @cached_property
    def expected(self) -> "Popularity":
        """With each article that has no feedback taken to be like the average of the latest launches.

        In training, such an article only turns up when it is about to be chosen. Left as it is, it would top
        every list.
        """
        known = np.flatnonzero(self.ages >= 0)
        latest = known[np.argsort(self.ages[known], kind="stable")[: max(len(known) // 5, FEWEST_LAUNCHES)]]
        counts, ages = self.counts.copy(), self.ages.copy()
        counts[self.ages < 0], ages[self.ages < 0] = counts[latest].mean(0), np.median(ages[latest])
        return Popularity(counts, ages)


def popularity(events: Events, stop: int | None = None) -> Popularity:
    """After the first `stop` events, or after all."""
    size, articles = len(events.articles) + 1, events["article"][:stop].astype(np.intp)
    clock = events.clock[:stop]
    age = (clock[-1:] - clock).astype(np.float32)
    counts = [
        np.bincount(
            articles,
            events.interest[:stop] * np.exp2(-age / half_life) * (events.earlier[:stop] >= least),
            size,
        )
        for half_life, least in COUNTS
    ]
    days = events["day"][:stop]
    for window in WINDOWS:
        rows = slice(*np.searchsorted(days, (days[-1] if len(days) else 0) - np.array(window)))
        counts.append(np.bincount(articles[rows], events.interest[rows], size))
    ages = np.full(size, -1, np.float32)
    np.maximum.at(ages, articles, age)
    return Popularity(np.stack(counts, 1).astype(np.float32), ages)
