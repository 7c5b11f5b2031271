import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.size.quality import NO_PHOTOS
from consumers.size import counts, flags
from consumers.size.beliefs import Belief, chance_above, expected_shares, update
from consumers.size.learning import learn
from consumers.size.scorer import SizeScorer
from pipeline.scoring.scorer import Event, Subject

START = datetime(2026, 1, 1, tzinfo=UTC)
SCORER = SizeScorer()


@pytest.fixture(scope="module")
def model():
    chance = np.random.default_rng(0)
    return learn(
        np.array([chance.multinomial(80, chance.dirichlet([4, 4, 32])) for _ in range(300)], float),
        [None] * 300,
        NO_PHOTOS,
    )


def reviews(fits):
    return [Event(START + timedelta(minutes=place), "rating", 1, fit) for place, fit in enumerate(fits)]


def scored(model, events):
    return SCORER.score(model, "starter", [Subject("a", SCORER.count(None, events), None, {})])[0]


@pytest.mark.parametrize("size", [300, 3 * counts.MOMENTS])
def test_neither_order_nor_batching_changes_the_state(size):
    chance = random.Random(size)
    kinds, fits = [*counts.KINDS, "view", "stock"], [*counts.REMARKS, None]
    events = [
        Event(
            START + timedelta(seconds=chance.randrange(10**7)),
            chance.choice(kinds),
            chance.randrange(3),
            chance.choice(fits),
        )
        for _ in range(size)
    ]
    whole, pieces = SCORER.count(None, events), None
    chance.shuffle(events)
    for start in range(0, size, 70):
        pieces = SCORER.count(pieces, events[start : start + 70])
    timeline = counts.timeline_of(whole)
    assert pieces == whole
    assert len(timeline) <= counts.MOMENTS
    assert timeline[:, 1:5].sum() == sum(event.quantity for event in events if event.kind in counts.KINDS)


@pytest.mark.parametrize(
    ("events", "buyers"),
    [
        ([("sale", 10, None), ("return", 2, "too_small"), ("rating", 9, None)], 10),
        ([("rating", 8, "ok"), ("rating", 2, "too_small")], 10),
        ([("sale", 8, "ok"), ("return", 2, "too_small")], 10),
        ([("send", 10, None), ("sale", 5, None), ("return", 2, "too_small"), ("stock", 99, "ok")], 10),
    ],
)
def test_a_buyer_counts_once_however_the_shop_reports(model, events, buyers):
    score = scored(model, [Event(START, *event) for event in events])
    assert (score.buyers, score.said_too_small) == (buyers, 2)


def test_the_update_agrees_with_weighing_draws_from_the_prior():
    chance, said = np.random.default_rng(0), np.array([[4.0, 1, 7]])
    prior = Belief(np.array([[0.7, 0.3]]), np.array([[[3.0, 3, 30], [6, 1, 12]]]))
    draws = np.vstack(
        [
            chance.dirichlet(alphas, size)
            for alphas, size in zip(prior.alphas[0], (140_000, 60_000), strict=True)
        ]
    )
    likelihood, posterior = (draws**said).prod(1), update(prior, said)
    np.testing.assert_allclose(
        expected_shares(posterior)[0], np.average(draws, 0, likelihood)[:2], atol=0.003
    )
    above = np.average(draws[:, 0] > 0.25, weights=likelihood)
    assert chance_above(posterior, 0, np.array([0.25]))[0] == pytest.approx(above, abs=0.01)


def test_two_returns_raise_no_flag_and_many_overrule_the_prior(model):
    assert scored(model, reviews(["too_small", "ok", "too_small", "ok", "ok"])).flag is None
    score = scored(model, reviews(["too_large"] * 9 + ["ok"]) * 100)
    assert (score.flag, score.too_large) == ("too_large", pytest.approx(0.9, abs=0.01))
    assert "900 of 1,000 buyers said too large" in score.reason


def test_a_flag_holds_while_certainty_hovers_and_comes_down_when_it_falls(model):
    fits, course = [], []
    for _ in range(150):  # each buyer pushes the certainty back across the line
        fits.append("ok" if course and course[-1].certainty >= flags.RAISE_AT else "too_small")
        course.append(scored(model, reviews(fits)))
    crossings = sum(
        (a.certainty >= flags.RAISE_AT) != (b.certainty >= flags.RAISE_AT) for a, b in pairwise(course)
    )
    assert crossings > 20
    assert sum(a.flag != b.flag for a, b in pairwise(course)) == 1
    raised = next(score for score in course if score.flag)
    assert raised.certainty >= flags.RAISE_AT
    assert (course[-1].returns_until_flag, course[-1].flagged_on) == (raised.buyers, "2026-01-01")
    assert scored(model, reviews(fits + ["ok"] * 200)).flag is None


def test_returns_that_arrive_before_their_sales_leave_no_flag_behind(model):
    sales = [Event(START + timedelta(days=day), "sale", 7, None) for day in range(30)]
    returns = [Event(START + timedelta(days=day + 5), "return", 1, "too_small") for day in range(30)]
    assert scored(model, returns).flag == "too_small"
    assert scored(model, returns + sales).flag is None
