"""The checks over the whole catalogue."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from consumers.checks.fit import ROWS_AT_ONCE
from consumers.checks.labelled import Labelled
from consumers.checks.learning import learn_looks
from consumers.checks.looks import FIT, Looks
from consumers.checks.tags import apart, judge
from consumers.checks.verdicts import Pair
from infra.errors import UnavailableError
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.settings import Settings
from pipeline.promotion.fitted import Fitted

PATIENCE_SECONDS = 120


def current_looks(settings: Settings, version: str, articles: Iterable[Labelled], count: int) -> Looks:
    """Fits where that is due, as the checker would in a moment."""
    fitted = Fitted(settings, FIT)
    stored = fitted.load(version)
    if stored and not (looks := Looks.from_bytes(stored)).is_due(count):
        return looks
    looks = learn_looks(articles)
    fitted.save(version, looks.to_bytes())
    return looks


def tag_report(
    articles: Iterator[Labelled], looks: Looks, brands: bool, everything: bool
) -> list[dict[str, Any]]:
    """The findings on brands, or on the other attributes, likeliest first."""
    rows = []
    while some := list(islice(articles, ROWS_AT_ONCE)):
        for article, found in zip(some, judge(some, looks, everything), strict=True):
            brand, others = apart(found)
            for finding in filter(None, [brand] if brands else others):
                rows.append({"article_id": article.article_id, "title": article.title} | finding.model_dump())
    return sorted(rows, key=lambda row: (row["problem"] == "missing", -row["score"]))


def wait_for_checker(kafka: Kafka, version: str, on_progress: Callable[[int], None]) -> None:
    """Until it has compared every article that is embedded now. `on_progress` takes the number done meanwhile."""
    group = groups.checks(version)
    ends = kafka.end_offsets(group.source)
    first = last = groups.lag(kafka, group)
    moved = time.monotonic()
    while any(ends.values()):
        notes = [place.metadata or "" for place in groups.progress(kafka, group)]
        if all(note.partition(" ")[2] for note in notes) and groups.has_reached(kafka, group, ends):
            return
        time.sleep(0.2)
        if (lag := groups.lag(kafka, group)) != last:
            moved, last = time.monotonic(), lag
        elif time.monotonic() - moved > PATIENCE_SECONDS:
            raise UnavailableError("the checker makes no progress: see `fashiondna status`, or use --no-wait")
        on_progress(max(first - lag, 0))


def connected_groups(pairs: Iterable[Pair]) -> list[list[str]]:
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and the other reports do without

    joined = DisjointSet()
    for first, second in pairs:
        joined.add(first)
        joined.add(second)
        joined.merge(first, second)
    return sorted(map(sorted, joined.subsets()))
