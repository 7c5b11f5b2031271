"""An article's feedback as counts over time, the same in whatever order the events came."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline.scoring.scorer import Event

Floats = NDArray[np.float64]
# [moments, 8]: the second, then that moment's units of each kind and of each remark. In order of time.
Timeline = NDArray[np.int64]

KINDS = ("send", "sale", "return", "rating")
REMARKS = ("too_small", "too_large", "ok")
# Beyond this, moments are merged: two seconds, then four, and so on.
MOMENTS = 1024

_COLUMN: dict[str | None, int] = {name: column for column, name in enumerate(KINDS + REMARKS, 1)}
_WIDTH = 1 + len(_COLUMN)


def timeline_of(state: bytes | None) -> Timeline:
    """A state is how often its moments were doubled, then the differences between its rows, compressed."""
    return np.frombuffer(zlib.decompress(state[1:]) if state else b"", "<i8").reshape(-1, _WIDTH).cumsum(0)


def add_events(state: bytes | None, events: Sequence[Event]) -> bytes | None:
    rows = []
    for occurred_at, kind, quantity, fit in events:
        if quantity and kind in KINDS:
            row = [int(occurred_at.timestamp()), 0, 0, 0, 0, 0, 0, 0]
            row[_COLUMN[kind]] = quantity
            if fit in REMARKS:
                row[_COLUMN[fit]] = quantity
            rows.append(row)
    if not rows:
        return state
    timeline, doublings = _merged(
        np.concatenate([timeline_of(state), np.array(rows)]), state[0] if state else 0
    )
    return bytes([doublings]) + zlib.compress(np.diff(timeline, axis=0, prepend=0).astype("<i8").tobytes(), 1)


def _merged(rows: Timeline, doublings: int) -> tuple[Timeline, int]:
    """Each span keeps its latest second, so what was merged once falls in one span again."""
    rows = rows[rows[:, 0].argsort()]
    while len(starts := np.flatnonzero(np.diff(rows[:, 0] >> doublings, prepend=-1))) > MOMENTS:
        doublings += 1
    latest, units = np.maximum.reduceat(rows[:, 0], starts), np.add.reduceat(rows[:, 1:], starts)
    return np.column_stack([latest, units]), doublings


def outcomes(units: NDArray[np.int64]) -> Floats:
    """[..., 7] units to [..., 3] buyers: who said too small, who said too large, and the rest.

    A shop may report its sales, or only reviews or returns. Each counts buyers, so the largest is taken.
    """
    kinds, remarks = units[..., : len(KINDS)], units[..., len(KINDS) :]
    buyers = np.maximum(kinds.max(-1), remarks.sum(-1))
    return np.concatenate([remarks[..., :2], (buyers - remarks[..., :2].sum(-1))[..., None]], -1, dtype=float)
