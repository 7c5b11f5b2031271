"""When a flag is up. It is read from the events in order of time, so a replay gives the same one."""

from typing import NamedTuple

import numpy as np

from consumers.size.beliefs import Belief, chance_above, update
from consumers.size.counts import Floats

# A flag goes up at the first certainty that the share is over the bar, and comes down below the second.
RAISE_AT, LOWER_AT = 0.9, 0.5
TIMES_USUAL, POINTS_OVER_USUAL = 1.5, 0.03


class Flag(NamedTuple):
    moment: int  # the row of the history at which it went up
    side: int  # 0 for too small, 1 for too large


def bars(usual: Floats) -> Floats:
    """The share that is a size issue, from its category's usual one."""
    return np.minimum(np.maximum(TIMES_USUAL * usual, usual + POINTS_OVER_USUAL), (1 + usual) / 2)


def raised_since(certainty: Floats) -> int | None:
    """Where the flag that is up at the end of this course went up."""
    lowered = np.flatnonzero(certainty < LOWER_AT)
    start = lowered[-1] + 1 if len(lowered) else 0
    raised = np.flatnonzero(certainty[start:] >= RAISE_AT)
    return int(start + raised[0]) if len(raised) else None


def standing_flag(prior: Belief, history: Floats, bar: Floats, sides: list[int]) -> Flag | None:
    """`history` is one article's outcomes so far, [moments, 3], from a row of zeros. Of two flags, the older."""
    flags = []
    for side in sides:
        # Certainty peaks with a complaint, and is lowest just before the next.
        complaint = np.diff(history[:, side]) > 0
        moments = np.flatnonzero(np.append(True, complaint) | np.append(complaint, True))
        since = raised_since(chance_above(update(prior, history[moments]), side, bar[side]))
        if since is not None:
            flags.append(Flag(int(moments[since]), side))
    return min(flags, default=None)
