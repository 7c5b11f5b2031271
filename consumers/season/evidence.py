"""Lays histories out by week, and separates what is season from what is not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from consumers.season.curves import TINY, YEAR, Evidence, Floats, shares, smooth
from consumers.season.history import History, monday_of, week_of

Ints = NDArray[np.int64]

WINDOW = 4 * YEAR
# A year's weight, next to that of the year after it.
RECENCY = 0.75
# Surprises outlast the four weeks over which they are measured, and so are this much larger than they seem.
LASTING = 2
# A week that was in stock for less of its time says too little to be scaled up.
LEAST_AVAILABLE = 0.3
# An article is new, and not merely slow, if the weeks before its first should have had this many with demand.
SILENT_WEEKS = 4


@dataclass(frozen=True)
class Shop:
    """What holds for all articles."""

    spans: dict[str, tuple[int, int]]  # the first and last day on which each kind of demand was recorded
    by_day: bool  # or else each row stands for its whole week
    first_week: int
    growth: Floats  # from `first_week` on; 0 for a week that is missing from the records
    ageing: Floats  # [52], by week since launch
    launches_known: bool  # or else every article's first week is taken for its launch

    def growth_in(self, weeks: Ints) -> Floats:
        return self.growth.take(weeks - self.first_week, mode="clip")


class Weeks(NamedTuple):
    numbers: Ints  # [articles, weeks]
    units: Floats
    available: Floats  # the share of the week in which demand could have been seen


def week_of_year(weeks: Ints) -> Ints:
    """ISO weeks from 0 to 51: the year of a week is that of its Thursday."""
    first = int(weeks.min(initial=0))
    thursdays = (7 * np.arange(first, weeks.max(initial=0) + 1)).astype("datetime64[D]")
    table: Ints = np.minimum((thursdays - thursdays.astype("datetime64[Y]")).astype(np.int64) // 7, YEAR - 1)
    return table[weeks - first]


def folded(values: Floats, columns: Ints, width: int = YEAR) -> Floats:
    """Sums each row's values into `columns`."""
    cells = np.arange(len(values))[:, None] * width + columns
    return np.bincount(cells.ravel(), values.ravel(), len(values) * width).reshape(-1, width).astype(float)


class Lives:
    """The histories of articles that have had demand. Per-article figures are [articles, 1]."""

    def __init__(self, histories: Sequence[History], shop: Shop) -> None:
        self._histories, self._shop = histories, shop
        days = [
            (each.first_day, each.last_day, *shop.spans.get(each.kind or "", (each.first_day, each.last_day)))
            for each in histories
        ]
        first_day, last_day, opening_day, closing_day = np.array(days, np.int64).T[:, :, None]
        self._rows = np.repeat(np.arange(len(histories)), [len(each.demand) for each in histories])
        self._demand = np.concatenate([each.demand for each in histories])
        # Demand that is dated years after the fit is a typing error, and must not push out all the rest.
        last_day = np.minimum(last_day, closing_day + 2 * 365)
        self._today = np.maximum(closing_day, last_day)
        # Views or stock from before the sales records begin do not make those weeks weeks without sales.
        earliest = np.array([[each.demand[0, 0]] for each in histories])
        self.first = np.maximum(week_of(first_day), np.minimum(week_of(opening_day), earliest))
        self.last = np.maximum(week_of(last_day), self.first)
        # After a whole year without demand it has left the range, and the silence is not its low season.
        gone = week_of(self._today) - self.last > YEAR
        self.end = np.where(gone, np.maximum(self.last, self.first + YEAR), week_of(self._today))

        before, life = self.first - week_of(opening_day), self.last - self.first + 1
        busy = np.bincount(self._rows)[:, None] / life
        self.launched = before * busy >= SILENT_WEEKS
        # A late start in the first year of the records may be the season of an article that is years old.
        self.young = self.launched & ((before >= YEAR) | (life < YEAR))

    def weeks(self, first: Ints, count: int) -> Weeks:
        numbers = first + np.arange(count)
        column = self._demand[:, 0] - first[self._rows, 0]
        inside = (column >= 0) & (column < count)
        units = np.zeros(numbers.shape)
        units[self._rows[inside], column[inside]] = self._demand[inside, 1]
        days = (self._today + 1 - monday_of(numbers)).clip(0, 7)
        available = days / 7 if self._shop.by_day else (days > 0).astype(float)
        for row, history in enumerate(self._histories):
            if len(history.stock):
                edges = monday_of(first[row] + np.arange(count + 1))
                available[row] -= history.days_out_of_stock(edges) / 7
        recorded = (self._shop.growth_in(numbers) > 0) | (units > 0)
        seen = recorded & (available >= LEAST_AVAILABLE) & (numbers >= self.first) & (numbers <= self.end)
        return Weeks(numbers, units * seen, available * seen)

    def by_age(self, count: int) -> Evidence:
        _, units, available = self.weeks(self.first, count)
        known = self.launched | (not self._shop.launches_known)
        return Evidence(units * known, available * known, np.ones_like(units), _dispersion(units, available))

    def by_week_of_year(self) -> Evidence:
        numbers, units, available = self.weeks(self.end - WINDOW + 1, WINDOW)
        # The first week is short, or is known only because it had a sale.
        seen = (available > 0) & (numbers > self.first)
        ageing = np.where(self.young, self._shop.ageing[(numbers - self.first).clip(0, YEAR - 1)], 1)
        growth = self._shop.growth_in(numbers)
        units, exposure = units * seen, available * seen * ageing * np.where(growth > 0, growth, 1)
        columns, dispersion = week_of_year(numbers), _dispersion(units, available * seen)
        exposure = exposure * _own_trend(units, exposure, columns, dispersion)
        dispersion = np.maximum(dispersion, _between_years(units, exposure, columns, dispersion))
        weight = RECENCY ** (np.arange(WINDOW)[::-1] // YEAR)
        units, exposure, repeats = (folded(each * weight, columns) for each in (units, exposure, seen))
        return Evidence(units, exposure, repeats, dispersion)


def _dispersion(units: Floats, available: Floats) -> Floats:
    """Variance over mean, from how far weeks lie from their neighbours. It makes the unit of demand immaterial."""
    rate = units / (available + TINY)
    usable = available[:, :-2] * available[:, 1:-1] * available[:, 2:] > 0
    jumps = np.square(np.diff(rate, 2)) / 6 * usable
    means = (rate[:, :-2] + 4 * rate[:, 1:-1] + rate[:, 2:]) / 6 * usable
    dispersion: Floats = ((jumps.sum(1) + 3) / (means.sum(1) + 3)).clip(1)[:, None]
    return dispersion


def _own_trend(units: Floats, exposure: Floats, columns: Ints, dispersion: Floats) -> Floats:
    """An article's own rise or decline, from running sums over whole years, in which its season cancels."""
    season = smooth(folded(units, columns), 2) / (smooth(folded(exposure, columns), 2) + TINY)
    expected = shares(exposure * np.take_along_axis(season, columns, 1)) * units.sum(1, keepdims=True)
    seen, foreseen = (np.pad(each.cumsum(1), ((0, 0), (1, 0))) for each in (units, expected))
    slack = 5 * dispersion
    yearly = (seen[:, YEAR:] - seen[:, :-YEAR] + slack) / (foreseen[:, YEAR:] - foreseen[:, :-YEAR] + slack)
    earliest = (exposure > 0).argmax(1)[:, None]
    starts = np.minimum(np.maximum(np.arange(WINDOW) - YEAR // 2, earliest), WINDOW - YEAR)
    return np.take_along_axis(yearly, starts, 1)


def _between_years(units: Floats, exposure: Floats, columns: Ints, dispersion: Floats) -> Floats:
    """Dispersion by how one year's months differ from another's. A warm spell lasts longer than a week."""
    sums, total = (np.take_along_axis(folded(each, columns), columns, 1) for each in (units, exposure))
    part = exposure / (total + TINY)
    surprises, variances = (
        each.reshape(len(units), -1, 4).sum(2) for each in (units - part * sums, sums * part * (1 - part))
    )
    slack = 10 * dispersion
    seen: Floats = LASTING * np.square(surprises).sum(1, keepdims=True) + slack * dispersion
    foreseen: Floats = variances.sum(1, keepdims=True) + slack
    return seen / foreseen
