"""From the feedback table to counts by article, segment and period."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from consumers.design.rules import ASPECTS, Aspect, Audience, months_of
from consumers.design.snapshot import Snapshot
from consumers.design.taste import period_starts
from infra.errors import FashionDNAError, NotFoundError
from infra.stores.lake import sql_text

EPOCH = date(1970, 1, 1)
# The largest other segments inform the model one by one, and the rest together.
NAMED_OTHERS = 2
MOST_LISTED = 12
DAY = "CAST(CAST(occurred_at AS DATE) AS INT)"
# A rating of the fit alone says whether the size was right.
VERDICT = "COALESCE(positive, CASE WHEN kind = 'rating' THEN fit = 'ok' END)"
ASPECT = "COALESCE(aspect, CASE WHEN positive IS NULL THEN 'size' END)"
COUNTED_KINDS = ("view", "send", "sale", "return")


class TooLittleFeedbackError(FashionDNAError):
    pass


@dataclass(frozen=True)
class Counts:
    first_day: date
    last_day: date
    periods: int
    contexts: int
    # By article_id and context, as in `Evidence`: COUNTED_KINDS, and the weighted `liked` and `rated`.
    cells: pl.DataFrame


class Feedback:
    """As one audience gave it."""

    def __init__(self, snapshot: Snapshot, audience: Audience) -> None:
        self._snapshot, self._audience = snapshot, audience
        self._source, self._segment, self.segment = snapshot.feedback, "segment", None
        if audience.segment:
            self.segment = self._find_segment(audience.segment)
        self._months = ", ".join(map(str, months_of(audience.season)))
        self._in_season = (
            f"date_part('month', occurred_at) IN ({self._months})" if audience.season else "true"
        )
        self._own = f"{self._segment} = {sql_text(self.segment)}" if self.segment else "true"
        self._days = _frame(
            snapshot,
            f"SELECT {DAY} AS day, COUNT(*) AS events FROM {self._source} "
            f"WHERE kind <> 'stock' AND {self._own} AND {self._in_season} GROUP BY 1 ORDER BY 1",
        )
        if self._days.is_empty():
            raise TooLittleFeedbackError(
                f"there is no feedback{self._whose()}: import some with `fashiondna feedback`"
            )
        self.first_day, self.last_day = (EPOCH + timedelta(self._days["day"][end]) for end in (0, -1))

    def count(self, first_day: date, last_day: date, weights: Mapping[Aspect, float]) -> Counts:
        first, last = (first_day - EPOCH).days, (last_day - EPOCH).days
        days = self._days.filter(pl.col("day").is_between(first, last))
        if days.is_empty():
            raise TooLittleFeedbackError(
                f"the window from {first_day} to {last_day} is empty: "
                f"the feedback{self._whose()} runs from {self.first_day} to {self.last_day}"
            )
        starts = period_starts(days["day"].to_numpy(), days["events"].to_numpy().astype(float)).tolist()
        window = f"kind <> 'stock' AND {DAY} BETWEEN {first} AND {last} AND {self._in_season}"
        others = self._largest_others(window)
        period = " + ".join(["0", *(f"CAST({DAY} >= {start} AS INT)" for start in starts)])
        named = " ".join(
            f"WHEN {self._segment} = {sql_text(name)} THEN {context}"
            for context, name in enumerate(others[:NAMED_OTHERS], len(starts) + 1)
            if name is not None
        )
        contexts = len(starts) + 1 + min(len(others), NAMED_OTHERS + 1)
        # At most 1, since a weight must not pass for more feedback than there was.
        shares = {
            aspect: weights.get(aspect, 1) / max(weights.get(each, 1) for each in ASPECTS)
            for aspect in ASPECTS
        }
        weight = " ".join(f"WHEN '{aspect}' THEN {share!r}" for aspect, share in shares.items())
        # In thousandths: sums of whole numbers do not depend on the order in which files are read.
        overall = sum(shares.values()) / len(shares)
        weight = f"quantity * CAST(1000 * CASE {ASPECT} {weight} ELSE {overall!r} END AS INT)"
        sums = {f'"{kind}"': f"CASE WHEN kind = '{kind}' THEN quantity ELSE 0 END" for kind in COUNTED_KINDS}
        sums["liked"] = f"CASE WHEN {VERDICT} THEN {weight} ELSE 0 END"
        sums["rated"] = f"CASE WHEN {VERDICT} IS NOT NULL THEN {weight} ELSE 0 END"
        cells = _frame(
            self._snapshot,
            f"SELECT article_id, CASE WHEN {self._own} THEN {period} {named} ELSE {contexts - 1} END AS context, "
            f"{', '.join(f'SUM({term}) AS {name}' for name, term in sums.items())} "
            f"FROM {self._source} WHERE {window} GROUP BY 1, 2",
        )
        cells = cells.with_columns(pl.col("liked", "rated") / 1000)
        return Counts(first_day, last_day, len(starts) + 1, contexts, cells)

    def stock(self, first_day: date, last_day: date) -> pl.DataFrame:
        """Each article's mean `level` over the window. Its first known level also stands for the time before."""
        first, end = (first_day - EPOCH).days, (last_day - EPOCH).days + 1
        rows = "kind = 'stock'"
        if self.segment and self._segment == "segment":  # all the stock is there for a cluster
            rows += f" AND (segment IS NULL OR segment = {sql_text(self.segment)})"
        order = "OVER (PARTITION BY article_id, segment ORDER BY occurred_at, event_id)"
        return _frame(
            self._snapshot,
            f"SELECT article_id, CAST(SUM(quantity * days) AS DOUBLE) / {end - first} AS level FROM ("
            f"SELECT article_id, quantity, GREATEST(0, LEAST({end}, COALESCE(LEAD({DAY}) {order}, {end})) - "
            f"CASE WHEN LAG({DAY}) {order} IS NULL THEN {first} ELSE GREATEST({first}, {DAY}) END) AS days "
            f"FROM {self._snapshot.feedback} WHERE {rows}) GROUP BY 1",
        )

    def _find_segment(self, wanted: str) -> str:
        own, clusters = self._snapshot.segments(), self._snapshot.clusters()
        names = own + clusters
        found = (
            wanted if wanted in names else next((n for n in names if n.casefold() == wanted.casefold()), None)
        )
        if found is None:
            known = ", ".join(names[:MOST_LISTED]) + ", …" * (len(names) > MOST_LISTED)
            raise NotFoundError(
                f"unknown segment {wanted!r}: "
                + (f"there are {known}" if names else "no feedback names a segment")
            )
        if found not in own:
            self._source = f"{self._source} LEFT JOIN customer_clusters USING (customer_id)"
            self._segment = "customer_clusters.segment"
        return found

    def _largest_others(self, window: str) -> list[str | None]:
        """None, which comes last, stands for the feedback that names no segment."""
        if not self.segment:
            return []
        found = _frame(
            self._snapshot,
            f"SELECT {self._segment} AS name FROM {self._source} WHERE {window} AND ({self._own}) IS NOT TRUE "
            f"GROUP BY 1 ORDER BY {self._segment} IS NULL, COUNT(*) DESC, 1 LIMIT {NAMED_OTHERS + 1}",
        )
        return found["name"].to_list()

    def _whose(self) -> str:
        season = self._audience.season
        return f" of the segment {self.segment!r}" * bool(self.segment) + f" in {season}" * bool(season)


def _frame(snapshot: Snapshot, sql: str) -> pl.DataFrame:
    return pl.DataFrame(snapshot.query(sql))
