"""Reads a season's start, peak and end from curves. Weeks count from 0 here."""

from typing import NamedTuple

import numpy as np

from consumers.season.curves import YEAR, Floats, smooth
from consumers.season.evidence import Ints

# A curve that differs from a flat one in less than this share of its demand has no season. Noise alone
# bends a flat curve by about its uncertainty, so the bar rises with that, up to where the season is a fair guess.
FLAT, FAINT = 0.08, 0.14
# A second season has at least this much of the first one's excess over the average, and of the year's demand.
SECOND_OF_FIRST = 0.25
SECOND_OF_YEAR = 0.025

_SMOOTHING = smooth(np.eye(YEAR), 1.2)  # so that one weak week does not end a season


class Season(NamedTuple):
    start: Ints
    peak: Ints
    end: Ints

    def holds(self) -> Floats:
        """[..., 52]: 1 for its weeks."""
        start, end = self.start[..., None], self.end[..., None]
        return ((np.arange(YEAR) - start) % YEAR <= (end - start) % YEAR).astype(np.float64)


def excess(curves: Floats) -> Floats:
    return curves @ _SMOOTHING - 1 / YEAR


def around(above: Floats, peak: Ints) -> Season:
    """The unbroken run of weeks with an excess, around each `peak`."""
    low = np.take_along_axis(above <= 0, (peak[..., None] + np.arange(1, YEAR)) % YEAR, -1)
    return Season((peak - low[..., ::-1].argmax(-1)) % YEAR, peak, (peak + low.argmax(-1)) % YEAR)


def seasons(curves: Floats, uncertainty: Floats) -> tuple[Ints, Season, Season]:
    """How many seasons each curve has, from 0 to 2, then the one with the highest week and the next."""
    above = excess(curves)
    main = around(above, curves.argmax(1))
    outside = 1 - main.holds()
    second = around(above * outside, (curves * outside * (above > 0)).argmax(1))
    first_size, second_size = ((above.clip(0) * each.holds()).sum(1) for each in (main, second))
    has_second = (above * outside > 0).any(1) & (
        second_size > (SECOND_OF_FIRST * first_size).clip(SECOND_OF_YEAR)
    )
    return (above.clip(0).sum(1) >= (1.5 * uncertainty).clip(FLAT, FAINT)) * (1 + has_second), main, second


def weeks_apart(one: Ints, other: Ints) -> Ints:
    apart: Ints = np.abs((one - other + YEAR // 2) % YEAR - YEAR // 2)
    return apart


def margins(draws: Floats, main: Season, rival: Ints) -> Ints:
    """[articles, 3]: how far four in five of the [articles, draws, 52] lie from `main`'s weeks, and at least 1.

    A draw that peaks nearer to the `rival` week, a second season's peak, casts no doubt on when the first is.
    """
    own, other = (weeks_apart(np.arange(YEAR), peak[:, None, None]) for peak in (main.peak, rival))
    drawn = around(excess(draws), (draws * (own <= other)).argmax(-1))
    apart = weeks_apart(np.stack(drawn, -1), np.stack(main, -1)[:, None])
    return np.sort(apart, 1)[:, int(0.8 * draws.shape[1])].clip(1)
