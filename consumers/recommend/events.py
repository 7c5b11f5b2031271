"""What customers did, as columns in order of time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array = NDArray[Any]

NOTHING, VIEW, SEND, SALE, RETURN, RATING, LIKE, DISLIKE = ACTIONS = range(8)
ACTION_NAMES = ("", "viewed", "was sent", "bought", "returned", "rated", "liked", "disliked")
KINDS = {"view": VIEW, "send": SEND, "sale": SALE, "return": RETURN, "rating": RATING}
# How much each action says that the article is wanted.
INTEREST = np.array([0, 0.2, 0.3, 1, 0, 0.3, 1, 0], np.float32)
SEGMENT_BUCKETS = 256
# Without this, one event today would age a history from years ago until nothing in it was popular.
LONGEST_PAUSE_DAYS = 3

COLUMNS = ("article_id", "occurred_at", "kind", "quantity", "customer_id", "segment", "positive")
_ROW = np.dtype(
    [
        ("day", "f8"),
        ("article", "i4"),
        ("customer", "i4"),
        ("quantity", "f4"),
        ("segment", "i2"),
        ("action", "i2"),
    ]
)


def _numbered(column: pa.ChunkedArray, number: Any, missing: int) -> Array:
    encoded = pc.dictionary_encode(column.combine_chunks())
    order, numbers = pc.sort_indices(encoded.dictionary), np.full(len(encoded.dictionary) + 1, missing)
    numbers[order.to_numpy()] = [*map(number, encoded.dictionary.take(order).to_pylist())]
    return np.asarray(numbers[encoded.indices.fill_null(-1).to_numpy()])


def _lots(rows: Array) -> Array:
    """A 32-bit hash of each row. Ties broken by an id would teach the networks the order of the ids."""
    lots = np.zeros(len(rows), np.uint64)
    for word in rows.view((np.uint64, 3)).T:
        lots = (lots ^ word) * np.uint64(0x9E3779B97F4A7C15)
        lots ^= lots >> 32
    return (lots >> 32).astype(np.int64)


def days_of(feedback: pa.Table) -> Array:
    return np.asarray(feedback["occurred_at"].cast(pa.int64()).to_numpy() / 86_400e6)


@dataclass(frozen=True)
class Events:
    """The order of a table's rows changes nothing, so a fit is repeatable. An anonymous event has customer -1."""

    rows: Array = field(default_factory=lambda: np.empty(0, _ROW))
    articles: Mapping[str, int] = field(default_factory=dict)
    customers: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Array:
        return self.rows[column]

    def extended(self, feedback: pa.Table) -> "Events":
        """With more rows of the feedback table, of any dates. Stock levels are left out."""
        feedback = feedback.filter((pc.field("kind") != "stock") & (pc.field("quantity") > 0))
        if not len(feedback):
            return self
        articles, customers = dict(self.articles), dict(self.customers)
        new = np.empty(len(feedback), _ROW)
        new["day"], new["quantity"] = days_of(feedback), feedback["quantity"].to_numpy()
        new["article"] = _numbered(
            feedback["article_id"], lambda x: articles.setdefault(x, len(articles)), -1
        )
        new["customer"] = _numbered(
            feedback["customer_id"], lambda x: customers.setdefault(x, len(customers)), -1
        )
        new["segment"] = _numbered(
            feedback["segment"], lambda name: 1 + crc32(name.encode()) % (SEGMENT_BUCKETS - 1), 0
        )
        action = _numbered(feedback["kind"], KINDS.get, NOTHING)
        verdict = _numbered(feedback["positive"], lambda liked: LIKE if liked else DISLIKE, RATING)
        new["action"] = np.where(action == RATING, verdict, action)
        rows = np.concatenate([self.rows, new])
        unsettled = rows[np.searchsorted(self["day"], new["day"].min()) :]
        # Where a shop gives only dates, a view still comes before the sale, and that before the return.
        ties = unsettled["action"].astype(np.int64) << 32 | _lots(unsettled)
        unsettled[:] = unsettled.take(np.lexsort((ties, unsettled["day"])))
        return Events(rows, articles, customers)

    def before(self, position: int) -> "Events":
        return Events(self.rows[:position], self.articles, self.customers)

    @cached_property
    def article_ids(self) -> list[str]:
        return list(self.articles)

    @cached_property
    def clock(self) -> Array:
        """Each event's time in days, with long pauses cut short. Now is the latest event."""
        return np.cumsum(np.diff(self["day"], prepend=self["day"][:1]).clip(max=LONGEST_PAUSE_DAYS))

    @cached_property
    def interest(self) -> Array:
        return np.asarray(INTEREST[self["action"]] * self["quantity"])

    @cached_property
    def by_customer(self) -> Array:
        """Positions of events, with each customer's together and in order."""
        return np.argsort(self["customer"], kind="stable")

    @cached_property
    def starts(self) -> Array:
        """Customer c has `by_customer[starts[c] : starts[c + 1]]`."""
        return np.cumsum(np.bincount(self["customer"] + 1, minlength=len(self.customers) + 1))

    @cached_property
    def earlier(self) -> Array:
        """How many events the same customer had before each one."""
        places = np.empty(len(self), np.int64)
        places[self.by_customer] = np.arange(len(self))
        return np.where(self["customer"] < 0, 0, places - self.starts[self["customer"]])

    def counts(self, customers: Array) -> Array:
        return np.where(customers < 0, 0, self.starts[customers + 1] - self.starts[customers])

    def of(self, customer: int) -> Array:
        """Their rows. Customer -1 has none."""
        start, stop = self.starts[customer : customer + 2] if customer >= 0 else (0, 0)
        return self.rows[self.by_customer[start:stop]]

    def latest_customers(self, count: int) -> list[str]:
        names, latest = list(self.customers), dict.fromkeys(self["customer"][::-1][: 100 * count])
        return [names[each] for each in latest if each >= 0][:count]

    def had(self, customer: int) -> set[str]:
        """What the customer has done more with than look at it."""
        own = self.of(customer)
        return {self.article_ids[article] for article in own["article"][own["action"] != VIEW]}
