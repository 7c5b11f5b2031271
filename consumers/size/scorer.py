"""Size Flags: each article's prior, updated by what its buyers said."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from consumers.size import counts
from consumers.size.beliefs import Belief, chance_above, expected_shares, update
from consumers.size.counts import Floats, Timeline
from consumers.size.flags import LOWER_AT, bars, standing_flag
from consumers.size.model import SizeModel
from consumers.size.reasons import reason
from infra.attributes import category_of
from pipeline.scoring.scorer import Event, Scorer, Subject
from schemas import topics
from schemas.size import SIDES, SizeScore


class SizeScorer(Scorer[SizeModel]):
    name = "size"
    topic = topics.SIZE_SCORES

    def count(self, state: bytes | None, events: Sequence[Event]) -> bytes | None:
        return counts.add_events(state, events)

    def load(self, fit: bytes) -> SizeModel:
        return SizeModel.of(fit)

    def score(self, fit: SizeModel, version: str, subjects: Sequence[Subject]) -> list[SizeScore]:
        timelines = [counts.timeline_of(subject.state) for subject in subjects]
        outcomes = counts.outcomes(np.array([timeline[:, 1:].sum(0) for timeline in timelines]))
        names = [category_of(each.attributes) or fit.listed.get(each.article_id) for each in subjects]
        category = fit.numbers(names)
        usual = fit.usual(category)
        plain, bar = fit.without_photos(usual), bars(usual)
        prior, pictured = _with_photos(fit, subjects, category, plain)
        posterior = update(prior, outcomes)
        certainty = np.column_stack([chance_above(posterior, side, bar[:, side]) for side in (0, 1)])
        shares = {
            "": expected_shares(posterior),
            "prior_": expected_shares(prior),
            "usual_": usual,
            "bar_": bar,
        }
        columns = [prefix + side for prefix in shares for side in SIDES]
        rows = np.hstack(list(shares.values())).round(4).tolist()
        scores = []
        for row, subject in enumerate(subjects):
            (small, large, rest), certain = map(int, outcomes[row]), certainty[row].tolist()
            fields = dict(zip(columns, rows[row], strict=True))
            if sides := [side for side in (0, 1) if certain[side] >= LOWER_AT]:
                beliefs = prior.of(row), plain.of(row) if pictured[row] else None
                fields |= _flag(timelines[row], *beliefs, bar[row], sides)
            leaning = fields.get("flag") or SIDES[certain[1] > certain[0]]
            score = SizeScore(
                article_id=subject.article_id,
                model_version=version,
                leaning=leaning,
                certainty=round(certain[SIDES.index(leaning)], 4),
                buyers=small + large + rest,
                said_too_small=small,
                said_too_large=large,
                prior="photos" if pictured[row] else "category" if category[row] >= 0 else "shop",
                category=names[row] if category[row] >= 0 else None,
                **fields,
            )
            score.reason = reason(score)
            scores.append(score)
        return scores


def _with_photos(
    fit: SizeModel, subjects: Sequence[Subject], category: NDArray[np.intp], plain: Belief
) -> tuple[Belief, list[bool]]:
    """Each article's prior, and whether it comes from its photos."""
    pictured = [fit.net is not None and subject.embedding is not None for subject in subjects]
    weights, alphas = plain.weights.copy(), plain.alphas.copy()
    if fit.net and any(pictured):
        vectors = {each.article_id: each.embedding for each in subjects if each.embedding is not None}
        hints = fit.net.hints(list(vectors), np.stack(list(vectors.values())), category[pictured])
        weights[pictured], alphas[pictured] = fit.net.prior.belief(fit.usual(category[pictured]), hints)
    return Belief(weights, alphas), pictured


def _flag(
    timeline: Timeline, prior: Belief, plain: Belief | None, bar: Floats, sides: list[int]
) -> dict[str, Any]:
    history = np.vstack([np.zeros(3), counts.outcomes(timeline[:, 1:].cumsum(0))])
    if not (flag := standing_flag(prior, history, bar, sides)):
        return {}
    unaided = standing_flag(plain, history, bar, [flag.side]) if plain else flag
    day = (
        datetime.fromtimestamp(timeline[flag.moment - 1, 0], UTC).date().isoformat() if flag.moment else None
    )
    return {
        "flag": SIDES[flag.side],
        "flagged_on": day,
        "returns_until_flag": int(history[flag.moment, :2].sum()),
        "returns_until_flag_without_photos": int(history[unaided.moment, :2].sum()) if unaided else None,
    }
