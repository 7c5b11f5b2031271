"""The customer tower's input: the latest events, newest first, and the time of year."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from consumers.recommend.events import NOTHING, VIEW, Array, Events

LENGTH = 24
AGE_DAYS = (0.05, 0.9, 3, 10, 30, 90, 200, 400, 800)
EVENT_COUNTS = (1, 2, 3, 5, 9, 17, 33)


class Histories(NamedTuple):
    """The first four are [customers, up to LENGTH], padded with the action NOTHING."""

    article: Any
    action: Any
    age: Any
    segment: Any
    extent: Any
    """How many events there are in all, as a step of EVENT_COUNTS."""
    season: Any
    """[customers, 4]"""


def _histories(events: Events, customers: Array, counts: Array, moments: Array) -> Histories:
    back = np.arange(np.clip(counts.max(initial=0), 1, LENGTH))
    present = back < counts[:, None]
    positions = events.by_customer[(events.starts[customers] + counts - 1)[:, None] - back * present]
    rows = events.rows[positions]
    turn = 2 * np.pi * events["day"][moments, None] / 365.25 * [1, 2]
    return Histories(
        rows["article"].astype(np.int64) * present,
        rows["action"].astype(np.int64) * present,
        np.digitize(events.clock[moments, None] - events.clock[positions], AGE_DAYS),
        rows["segment"].astype(np.int64) * present,
        np.digitize(counts, EVENT_COUNTS),
        np.concatenate([np.sin(turn), np.cos(turn)], 1, dtype=np.float32),
    )


def histories_before(events: Events, positions: Array) -> Histories:
    """As they were when each of these events happened."""
    return _histories(events, events["customer"][positions], events.earlier[positions], positions)


def histories_now(events: Events, customers: Array) -> Histories:
    """Customer -1 has an empty one."""
    return _histories(events, customers, events.counts(customers), np.full(len(customers), len(events) - 1))


def with_views(histories: Histories, articles: Sequence[int]) -> Histories:
    """After a look at these just now, the last of them last."""

    def after(newest: Any, column: Array) -> Array:
        return np.hstack([np.broadcast_to(newest, (len(column), len(articles))), column])[:, :LENGTH]

    counts = np.array([0, *EVENT_COUNTS])[histories.extent] + len(articles)
    return histories._replace(
        article=after(np.array(articles[::-1], np.int64), histories.article),
        action=after(VIEW, histories.action),
        age=after(0, histories.age),
        segment=after(0, histories.segment),
        extent=np.digitize(counts, EVENT_COUNTS),
    )


def is_present(histories: Histories) -> Any:
    return histories.action != NOTHING
