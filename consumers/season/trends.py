"""What moves all of a shop's articles and is no season: growth, gaps in the records, and ageing."""

import numpy as np

from consumers.season.curves import TINY, WEEKLY_VARIANCE, YEAR, Floats, shares, smooth
from consumers.season.evidence import Ints, Lives, Shop, week_of_year

# Fewer weeks that can be compared with the year before do not show growth.
OVERLAP_WEEKS = 6
BUSY_WEEK_ROWS = 20
FEWEST_TO_AGE = 20


def recorded_span(days: Ints, rows: Ints) -> tuple[int, int]:
    """The first and last of the sorted `days`, but for stray dates half a year apart from the rest."""
    stretches = np.append(0, np.cumsum(np.diff(days) > 182))
    sizes = np.bincount(stretches, rows)
    kept = days[sizes[stretches] >= min(0.005 * sizes.sum(), sizes.max())]
    return int(kept[0]), int(kept[-1])


def recorded_weeks(rows: Floats) -> Floats:
    """0 for a week with no row at all that was busy in another year, and else 1."""
    by_year = np.pad(rows, (0, -len(rows) % YEAR)).reshape(-1, YEAR)
    return np.where((rows == 0) & (np.resize(by_year.max(0), len(rows)) >= BUSY_WEEK_ROWS), 0.0, 1.0)


def growth(lives: Lives, shop: Shop) -> Floats:
    """The trend of established articles. A growing range does not lift any one of them."""
    numbers, units, available = lives.weeks(np.full_like(lives.first, shop.first_week), len(shop.growth))
    # An article's first and last weeks have demand by definition, and what follows may be its retirement.
    established = (numbers > lives.first + YEAR * lives.young) & (numbers < lives.last)
    units, available = units * established, available * established
    # Each article is compared with itself, and a best seller counts for no more than a good one.
    level = units.sum(1, keepdims=True) / (available.sum(1, keepdims=True) + TINY)
    weight = 1 / (1 + WEEKLY_VARIANCE * level)
    both = (available[:, YEAR:] > 0) & (available[:, :-YEAR] > 0)
    rate = weight * units / (available + TINY)
    if both.any(0).sum() >= OVERLAP_WEEKS:
        trend = _year_on_year((rate[:, YEAR:] * both).sum(0), (rate[:, :-YEAR] * both).sum(0))
    else:
        trend = _plain_ramp(rate.sum(0), (weight * level * (available > 0)).sum(0))
    result: Floats = np.exp(trend - trend[-1]) * shop.growth
    return result


def _year_on_year(later: Floats, earlier: Floats) -> Floats:
    """A log trend that may bend twice a year, from each week and the same week of the year before."""
    years = np.arange(len(later) + YEAR) / YEAR
    lines = (years[:, None] - np.arange(0, years[-1], 0.5)).clip(0)
    changes = lines[YEAR:] - lines[:-YEAR]
    weight = (later + earlier > 0) / (1 / (later + 0.5) + 1 / (earlier + 0.5) + 2 * WEEKLY_VARIANCE)
    stiffness = np.diag([1.0] + [25.0] * (lines.shape[1] - 1))
    ratios = np.log((later + 0.5) / (earlier + 0.5))
    trend: Floats = lines @ np.linalg.solve(
        changes.T * weight @ changes + stiffness, changes.T * weight @ ratios
    )
    return trend


def _plain_ramp(seen: Floats, usual: Floats) -> Floats:
    """Within one year, growth and season cannot be told apart, unless a straight line is all there is."""
    weeks = np.flatnonzero(usual > 0)
    if len(weeks) < 0.75 * YEAR:
        return np.zeros(len(seen))
    ratios = np.log((seen[weeks] + 0.5) / (usual[weeks] + 0.5))
    line = np.polynomial.Polynomial.fit(weeks, ratios, 1)
    is_straight = smooth(ratios - line(weeks), 2, wraps=False).var() < 0.1 * line(weeks).var()
    trend: Floats = line(np.arange(len(seen))) * is_straight
    return trend


def ageing(lives: Lives, shop: Shop, seasons: Floats) -> Floats:
    """How demand moves after a launch, beyond the `seasons` that were foreseen from looks. [52]"""
    numbers, units, available = lives.weeks(lives.first, YEAR)
    young = lives.young[:, 0]
    if young.sum() < FEWEST_TO_AGE:
        return np.ones(YEAR)
    exposure = available * shop.growth_in(numbers) * np.take_along_axis(seasons, week_of_year(numbers), 1)
    units, exposure = units[young, 1:], exposure[young, 1:]
    totals = units.sum(1, keepdims=True)
    weight = 1 / (1 + totals * WEEKLY_VARIANCE)
    effect = np.ones(YEAR - 1)
    for _ in range(20):  # levels and effect in turn, since the youngest have had their best weeks only
        expected = shares(exposure * effect) * totals
        seen, foreseen = (smooth((weight * each).sum(0), 1, wraps=False) + 1 for each in (units, expected))
        effect = smooth(effect * seen / foreseen, 1, wraps=False)
    return np.append(effect[0], effect) / float(effect.max())
