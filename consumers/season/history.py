"""What is remembered of one article's feedback. Any order of the same events gives the same bytes."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from pipeline.scoring.scorer import Event

# The best measure of demand that an article has is the only one counted.
DEMAND_KINDS = ("sale", "send", "rating", "view")
DAY_SECONDS = 86_400
MOST_UNITS = 2**48  # in a week, so that no sum overflows
NEVER = 2**30

_HEADER = struct.Struct("<iiii")
_RANKS = {kind: rank for rank, kind in enumerate(DEMAND_KINDS)}
_NO_DEMAND = len(DEMAND_KINDS)

Days = TypeVar("Days", int, NDArray[np.int64])


def week_of(day: Days) -> Days:
    """Days count from Thursday 1 January 1970, and weeks from the Monday before it."""
    return (day + 3) // 7


def monday_of(week: Days) -> Days:
    return 7 * week - 3


def _no_rows() -> NDArray[np.int64]:
    return np.zeros((0, 2), np.int64)


@dataclass(slots=True)
class History:
    first_day: int = NEVER  # of any sign that the article was on offer
    last_day: int = -NEVER  # of its demand
    rank: int = _NO_DEMAND
    # Rows of (week, units).
    demand: NDArray[np.int64] = field(default_factory=_no_rows)
    # Rows of (day, 2 × second of the day + whether any was in stock), for each day's last report.
    stock: NDArray[np.int64] = field(default_factory=_no_rows)

    @property
    def kind(self) -> str | None:
        return DEMAND_KINDS[self.rank] if self.rank < _NO_DEMAND else None

    @classmethod
    def of(cls, state: bytes | None) -> Self:
        if state is None:
            return cls()
        first_day, last_day, rank, weeks = _HEADER.unpack_from(state)
        rows = np.frombuffer(state, "<i8", offset=_HEADER.size).reshape(-1, 2)
        return cls(first_day, last_day, rank, rows[:weeks], rows[weeks:])

    def to_bytes(self) -> bytes | None:
        if self.first_day == NEVER and not len(self.stock):
            return None
        header = _HEADER.pack(self.first_day, self.last_day, self.rank, len(self.demand))
        return header + self.demand.tobytes() + self.stock.tobytes()

    def add(self, events: Iterable[Event]) -> Self:
        demand: dict[int, int] = {}
        stock: dict[int, int] = {}
        for occurred_at, kind, quantity, _ in events:
            day, second = divmod(int(occurred_at.timestamp()), DAY_SECONDS)
            if kind == "stock":
                stock[day] = max(stock.get(day, 0), 2 * second + (quantity > 0))
            if kind in _RANKS or (kind == "stock" and quantity):
                self.first_day = min(self.first_day, day)
            rank = _RANKS.get(kind)
            if rank is None or rank > self.rank or not quantity:
                continue
            if rank < self.rank:
                self.rank, self.last_day, self.demand, demand = rank, day, _no_rows(), {}
            self.last_day = max(self.last_day, day)
            demand[week_of(day)] = min(demand.get(week_of(day), 0) + quantity, MOST_UNITS)
        self.demand = _merged(self.demand, demand, np.add)
        self.stock = _merged(self.stock, stock, np.maximum)
        return self

    def days_out_of_stock(self, edges: NDArray[np.int64]) -> NDArray[np.float64]:
        """Between each pair of neighbouring `edges`, which are days. A level holds until the next report."""
        day, (second, in_stock) = self.stock[:, 0], np.divmod(self.stock[:, 1], 2)
        moments = np.append(day + second / DAY_SECONDS, NEVER)
        so_far = np.append(0, np.cumsum(np.diff(moments) * (1 - in_stock)))
        days: NDArray[np.float64] = np.diff(np.interp(edges, moments, so_far))
        return days


def _merged(rows: NDArray[np.int64], more: dict[int, int], combine: np.ufunc) -> NDArray[np.int64]:
    if not more:
        return rows
    rows = np.concatenate([rows, list(more.items())])
    rows = rows[rows[:, 0].argsort(kind="stable")]
    repeats = np.flatnonzero(rows[1:, 0] == rows[:-1, 0])
    if not len(repeats):
        return rows
    rows[repeats, 1] = np.minimum(combine(rows[repeats, 1], rows[repeats + 1, 1]), MOST_UNITS)
    return np.delete(rows, repeats + 1, axis=0)
