"""Two simulated years of the sample shop. No customer, sale or remark in them is real.

An article is sent to a customer, who keeps it (a sale) or returns it, and may rate it. Demand follows the
garment's season, customers keep what suits their taste, and two patterns are cut so that they do not fit.
"""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

from schemas.events import OnboardingEvent
from schemas.feedback import FeedbackEvent
from schemas.sample import SIMULATED

WEEKS, CUSTOMERS, WEEKLY_SENDS, YEARLY_GROWTH = 104, 600, 3.5, 1.15
# The weeks of the year in which each category peaks.
PEAKS = {
    "T-shirts": (27,),
    "Shorts": (29,),
    "Dresses": (22, 50),
    "Skirts": (19,),
    "Hoodies": (43,),
    "Coats": (51,),
    "Shirts": (13, 38),
    "Trousers": (),
}
SEGMENTS = {
    "classic": ("Navy", "Beige", "Blue", "Striped", "Shirts", "Coats"),
    "bohemian": ("Orange", "Olive", "Purple", "Floral", "Dresses", "Skirts"),
    "sporty": ("Red", "Green", "Yellow", "Solid", "Hoodies", "Shorts", "T-shirts"),
    "minimal": ("Black", "Grey", "Solid", "Checked", "Trousers"),
}
# The shares of customers who find it too small, and too large.
USUAL_MISFITS = (0.06, 0.05)
MISFITS = {"Striped": (0.3, 0.02), "Checked": (0.02, 0.27)}
NEW_EVERY = 8  # every eighth article has no history yet


@dataclass(frozen=True)
class _Customer:
    customer_id: str
    segment: str
    likes: frozenset[str]


def history_file(catalog: Path) -> Path:
    return catalog.with_name(f"{SIMULATED}feedback.csv")


def simulate_feedback(catalog: Path, until: date, seed: int = 0) -> Path:
    """Writes the history of a drawn shop up to the start of `until`, as a CSV file beside its catalogue."""
    chance = Random(seed)
    articles = [OnboardingEvent.model_validate_json(line) for line in catalog.read_text().splitlines()]
    features = sorted({feature for article in articles for feature in _features(article)})
    customers = [_customer(number, features, chance) for number in range(CUSTOMERS)]
    end = datetime.combine(until, time(), UTC)
    events: list[dict[str, Any]] = [
        event | {"article_id": article.article_id}
        for number, article in enumerate(articles, 1)
        if number % NEW_EVERY
        for event in _history(article, customers, end, chance)
        if event["occurred_at"] < end
    ]
    unfinished = history_file(catalog).with_suffix(".part")
    with unfinished.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(FeedbackEvent.model_fields))
        writer.writeheader()
        for number, event in enumerate(sorted(events, key=lambda event: event["occurred_at"])):
            stamped = {"event_id": f"{SIMULATED}{number}", "occurred_at": event["occurred_at"].isoformat()}
            writer.writerow(event | stamped)
    return unfinished.replace(history_file(catalog))


def _features(article: OnboardingEvent) -> list[str]:
    return [article.attributes[name][0] for name in ("category", "pattern", "colour")]


def _customer(number: int, features: list[str], chance: Random) -> _Customer:
    segment = chance.choice(list(SEGMENTS))
    likes = {*chance.sample(SEGMENTS[segment], 4), *chance.sample(features, 2)}
    return _Customer(f"{SIMULATED}{number:03}", segment, frozenset(likes))


def _season(category: str, moment: datetime) -> float:
    week = moment.isocalendar().week
    bumps = [math.exp(5 * (math.cos(math.tau * (week - peak) / 52) - 1)) for peak in PEAKS[category]]
    return 0.25 + 4 * sum(bumps) / len(bumps) if bumps else 1


def _history(
    article: OnboardingEvent, customers: list[_Customer], end: datetime, chance: Random
) -> Iterator[dict[str, Any]]:
    features = _features(article)
    category, pattern, _ = features
    reach = list(accumulate(3 ** len(customer.likes.intersection(features)) for customer in customers))
    launch = chance.choice((0, 0, chance.randrange(WEEKS - 10)))
    gap = chance.randrange(2 * WEEKS)  # about half of the articles are sold out once, for three weeks
    popularity = chance.lognormvariate(0, 0.3)
    for week in range(launch, WEEKS):
        start, sold_out = end - timedelta(weeks=WEEKS - week), gap <= week < gap + 3
        if week in (launch, gap, gap + 3):
            yield {
                "kind": "stock",
                "occurred_at": start,
                "quantity": 0 if sold_out else chance.randint(80, 300),
            }
        novelty = 1 + math.exp((launch - week) / 6) * bool(launch)
        rate = (
            WEEKLY_SENDS * popularity * novelty * _season(category, start) * YEARLY_GROWTH ** (week / 52 - 1)
        )
        passed = 0.0
        while not sold_out and (passed := passed + chance.expovariate(rate)) < 1:
            (customer,) = chance.choices(customers, cum_weights=reach)
            who = {"customer_id": customer.customer_id, "segment": customer.segment}
            liking = 0.35 + 0.2 * len(customer.likes.intersection(features))
            sent = start + timedelta(seconds=int(passed * 7 * 86_400))
            for event in _parcel(sent, liking, MISFITS.get(pattern, USUAL_MISFITS), chance):
                yield event | who


def _parcel(
    sent: datetime, liking: float, misfits: tuple[float, float], chance: Random
) -> Iterator[dict[str, Any]]:
    yield {"kind": "send", "occurred_at": sent}
    decided = sent + timedelta(hours=chance.randint(48, 120))
    (fit,) = chance.choices(["too_small", "too_large", None], [*misfits, 1 - sum(misfits)])
    liked = chance.random() < liking
    yield {"kind": "sale" if liked and not fit else "return", "occurred_at": decided, "fit": fit}
    if chance.random() < 0.5:
        aspect, positive = ("size", False) if fit and chance.random() < 0.5 else ("style", liked)
        yield {"kind": "rating", "occurred_at": decided, "aspect": aspect, "positive": str(positive).lower()}
