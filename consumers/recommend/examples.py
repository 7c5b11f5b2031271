"""What the networks learn from: an event, the history before it, and articles that could have been chosen instead."""

from dataclasses import dataclass

import numpy as np

from consumers.recommend.events import DISLIKE, INTEREST, RETURN, VIEW, Array, Events
from consumers.recommend.histories import Histories, histories_before
from consumers.recommend.popularity import SIGNALS, popularity

MOST_PERIODS, SMALLEST_PERIOD, MOST_CELLS = 120, 300, 10_000_000
# An article that came back, or was disliked later, was still chosen once.
REGRETTED = 0.3
# A customer's next visit may be weeks away, so examples see popularity as it was up to this many periods before.
LAG_PERIODS = 7


def example_weights(events: Events) -> Array:
    """How much each event is worth foreseeing.

    Only a customer's first dealing with an article counts, at the worth of the best that followed: once they
    have had it, it is never recommended to them.
    """
    pair = events["customer"].astype(np.int64) * len(events.articles) + events["article"]
    pairs, group = np.unique(pair, return_inverse=True)
    action, position = events["action"], np.arange(len(events))
    first, best = np.full(len(pairs), len(events)), np.zeros(len(pairs), np.float32)
    np.minimum.at(first, group[action != VIEW], position[action != VIEW])
    np.maximum.at(best, group, INTEREST[action])
    best[group[np.isin(action, (RETURN, DISLIKE))]] *= REGRETTED
    weights = np.select([position < first[group], position == first[group]], [INTEREST[VIEW], best[group]])
    return np.asarray(weights * (events.earlier > 0))


@dataclass(frozen=True)
class Batch:
    """In G groups of B examples. A group is from one period, and shares N rivals that were on sale then."""

    past: Histories
    """Of G × B customers."""
    periods: Array
    """Whose popularity each group sees."""
    chosen: Array
    rivals: Array
    handicap: Array
    """[G, B, N] to add to the rivals' scores. It undoes their odds of being drawn, and rules out the customer's own."""
    chosen_handicap: Array


class Examples:
    """Time is cut into periods of equally many events. Popularity is kept as it was when each began."""

    def __init__(self, events: Events, seed: int) -> None:
        self._events, self._chance = events, np.random.default_rng(seed)
        self.weights = example_weights(events)
        self._totals = np.concatenate([[0], np.cumsum(self.weights, dtype=np.float64)])
        count = min(MOST_PERIODS, len(events) // SMALLEST_PERIOD, MOST_CELLS // len(events.articles))
        self.edges = np.linspace(0, len(events), max(count // 10, 1) * 10 + 1).astype(int)
        self.signals = np.empty((self.periods, len(events.articles), SIGNALS), "f2")
        self._odds = np.empty(self.signals.shape[:2], np.float32)
        articles, first = np.arange(len(events.articles)), np.unique(events["article"], return_index=True)[1]
        for period in range(self.periods):
            before = popularity(events, self.edges[period])
            self.signals[period] = before.signals(articles)
            # Nothing says that an article was on sale before its first event, so it is no one's rival until then.
            odds = (before.counts[:-1, 2] + before.counts[:-1, 2].mean() / 4 + 0.1) ** 0.7
            odds *= first < max(self.edges[period + 1], 1)
            self._odds[period] = odds / odds.sum()
        self._summed_odds = np.cumsum(self._odds, 1, dtype=np.float64)

    @property
    def periods(self) -> int:
        return len(self.edges) - 1

    def worth(self, periods: range) -> Array:
        return np.asarray(np.diff(self._totals[self.edges[periods.start : periods.stop + 1]]))

    def batch(self, periods: range, half_life: float, shape: tuple[int, int, int]) -> Batch:
        """`shape` is G, B and N. A period's chance halves for each `half_life`, a share of all periods, of its age."""
        groups, size, rivals = shape
        odds = self.worth(periods) * np.exp2(np.arange(len(periods)) / (half_life * self.periods))
        drawn = self._chance.choice(periods, groups, p=odds / odds.sum())
        low, high = (self._totals[self.edges[drawn + end], None] for end in (0, 1))
        positions = (
            np.searchsorted(self._totals, high - (high - low) * self._chance.random((groups, size))) - 1
        )
        past, chosen = histories_before(self._events, positions.ravel()), self._events["article"][positions]
        others = np.stack([self._draw(self._summed_odds[period], rivals) for period in drawn])

        handicap = -np.log(self._odds[drawn[:, None], others])[:, None].repeat(size, 1)
        own = np.hstack([np.where(past.action > VIEW, past.article, -1), chosen.reshape(-1, 1)])
        for group, (its_own, its_rivals) in enumerate(
            zip(own.reshape(groups, size, -1), others, strict=True)
        ):
            distinct, places = np.unique(its_rivals, return_inverse=True)
            slots = np.searchsorted(distinct, its_own).clip(max=len(distinct) - 1)
            ruled_out = np.zeros((size, len(distinct) + 1), bool)
            np.put_along_axis(ruled_out, np.where(distinct[slots] == its_own, slots, -1), True, 1)
            handicap[group][ruled_out[:, places]] = -1e4
        lags = min(LAG_PERIODS, self.periods // 15 + 1)  # never a large part of a short history
        seen_from = (drawn - self._chance.integers(lags, size=groups)).clip(0)
        return Batch(past, seen_from, chosen, others, handicap, -np.log(self._odds[drawn[:, None], chosen]))

    def _draw(self, totals: Array, count: int) -> Array:
        marks: Array = totals[-1] * (np.arange(count) + self._chance.random()) / count
        return np.searchsorted(totals, marks, "right")
