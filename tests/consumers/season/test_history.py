from datetime import UTC, datetime, timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from consumers.season.evidence import week_of_year
from consumers.season.history import History, week_of
from consumers.season.scorer import SeasonScorer
from pipeline.scoring.scorer import Event

MONDAY = datetime(2024, 1, 1, tzinfo=UTC)
DAY = int(MONDAY.timestamp()) // 86_400


def at(days, kind, quantity=1):
    return Event(MONDAY + timedelta(days), kind, quantity, None)


events = st.builds(
    at,
    st.integers(0, 60).map(lambda half_days: half_days / 2),
    st.sampled_from(["sale", "view", "rating", "stock", "return"]),
    st.integers(0, 2),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(events, max_size=20), st.randoms())
def test_late_events_and_other_batches_give_the_same_state(happened, random):
    state, shuffled = None, random.sample(happened, len(happened))
    while shuffled:
        size = random.randint(1, 4)
        state, shuffled = SeasonScorer().count(state, shuffled[:size]), shuffled[size:]
    assert state == SeasonScorer().count(None, happened)


def test_views_stop_counting_once_there_is_a_sale_but_still_date_the_launch():
    history = History().add([at(0, "view", 50), at(8, "sale", 2), at(9, "sale", 2), at(10, "return")])
    assert (history.kind, history.first_day) == ("sale", DAY)
    assert history.demand.tolist() == [[week_of(DAY) + 1, 4]]


def test_stock_is_a_level_that_holds_until_the_next_report():
    history = History().add([at(17, "stock", 4), at(3.5, "stock", 0), at(9, "stock", 0), at(26, "stock", 0)])
    np.testing.assert_allclose(history.days_out_of_stock(DAY + 7 * np.arange(-1, 6)), [0, 3.5, 7, 3, 2, 7])


def test_weeks_are_iso_weeks_and_the_53rd_joins_the_52nd():
    days = np.arange(DAY - 3000, DAY + 3000)
    iso = [min((MONDAY + timedelta(int(day - DAY))).isocalendar().week, 52) for day in days]
    assert (week_of_year(week_of(days)) + 1).tolist() == iso
