"""What counts as positive feedback, given the kinds of events that a shop has."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from consumers.design.arrays import Floats, Ints
from consumers.design.feedback import TooLittleFeedbackError
from consumers.design.taste import Evidence

FEWEST_TRIALS, FEWEST_ARTICLES = 20, 3
# A measure gives way to a less direct one that has over this many times as many articles.
WIDER = 3
# With sales alone, what an article's place among its category's counts as, at most.
RANK_TRIALS = 10


def is_enough(evidence: Evidence) -> bool:
    _, trials = evidence.target
    return bool(trials.sum() >= FEWEST_TRIALS and np.count_nonzero(trials) >= FEWEST_ARTICLES)


def choose_measure(counts: Mapping[str, Floats], periods: int, categories: Ints) -> tuple[str, Evidence]:
    """The most direct measure that has enough feedback, of both signs. `counts` are [articles, contexts]."""
    measures = {name: Evidence(*pair, periods) for name, pair in _measures(counts, periods, categories)}
    usable = [
        (name, evidence)
        for name, evidence in measures.items()
        if is_enough(evidence) and 0 < evidence.target[0].sum() < evidence.target[1].sum()
    ]
    if not usable:
        most = max((evidence.target[1] for evidence in measures.values()), key=np.sum)
        raise TooLittleFeedbackError(
            f"too little feedback: {most.sum():.0f} ratings or sales on {np.count_nonzero(most)} onboarded articles, "
            f"where at least {FEWEST_TRIALS} on {FEWEST_ARTICLES} are needed, some positive and some not"
        )
    widest = max(np.count_nonzero(evidence.target[1]) for _, evidence in usable)
    return next(each for each in usable if WIDER * np.count_nonzero(each[1].target[1]) >= widest)


def _measures(
    counts: Mapping[str, Floats], periods: int, categories: Ints
) -> Iterator[tuple[str, tuple[Floats, Floats]]]:
    views, sends, sales, returns = (counts[kind] for kind in ("view", "send", "sale", "return"))
    yield "ratings that were positive", (counts["liked"], counts["rated"])
    sold, returned, sent = sales.sum(1), returns.sum(1), sends.sum(1)
    # In some shops a return undoes a sale. In others it is what becomes of a send that was not bought.
    unbought = sent.any() and (
        (returned - sold).clip(0).sum() > 0.2 * returned.sum()
        or np.abs(sold + returned - sent).sum() < 0.1 * sent.sum()
    )
    kept = sends - returns if not sold.any() else sales if unbought else sales - returns
    for name, offered in (("sends that were kept", sends), ("views that led to a sale", views)):
        # Where most sales follow no send or view, those are not what was on offer.
        if offered.sum() >= 0.8 * sold.sum():
            yield name, _spread(kept, offered, periods)
    # Where articles are all returned alike, only how well they sell can tell them apart.
    if _differ(returned, sold) or not _differ(sold, 1.0 * (sold > 0)):
        yield "sales that were kept", _spread(sales - returns, sales, periods)
    yield "articles outsold", _ranks(sales, categories)


def _differ(counts: Floats, exposure: Floats) -> bool:
    """Whether articles' rates are further apart than chance would put them: a chi-squared test at three sigma."""
    counts, exposure = counts[exposure > 0], exposure[exposure > 0]
    if not counts.any():
        return False
    due = exposure * counts.sum() / exposure.sum()
    return bool(((counts - due) ** 2 / due).sum() > len(due) + 3 * np.sqrt(2 * len(due)))


def _spread(kept: Floats, offered: Floats, periods: int) -> tuple[Floats, Floats]:
    """A sale or a return may fall in a later period than its send, so what overflows one goes to the others."""
    positive = kept.clip(0, offered)
    own, trials = positive[:, :periods], offered[:, :periods]
    missing = kept[:, :periods].sum(1, keepdims=True).clip(0, trials.sum(1, keepdims=True)) - own.sum(
        1, keepdims=True
    )
    room = np.where(missing > 0, trials - own, own)
    own += missing * room / room.sum(1, keepdims=True).clip(1e-9)
    return positive, offered


def _ranks(sales: Floats, categories: Ints) -> tuple[Floats, Floats]:
    """The share of its category that an article outsold, in each context, among those that sold at all."""
    positive, trials = np.zeros((2, *sales.shape))
    selling = np.flatnonzero(sales.sum(1))
    for category in np.unique(categories[selling]):
        rows = selling[categories[selling] == category]
        trials[rows] = sales[rows].mean(0).clip(max=RANK_TRIALS)
        ranks = pl.DataFrame(sales[rows], orient="row").select(pl.all().rank()).to_numpy()
        positive[rows] = trials[rows] * (ranks - 0.5) / len(rows)
    return positive, trials
