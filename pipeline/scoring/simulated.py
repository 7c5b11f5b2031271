"""Keeps the demo's simulated feedback away from a shop's own articles, where one home holds both."""

from collections.abc import Sequence

import pyarrow as pa

from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table, read_table
from schemas import tables
from schemas.sample import SIMULATED

_REAL = f"event_id NOT LIKE '{SIMULATED}%'"


def has_real_feedback(settings: Settings) -> bool:
    with lake_reachable(settings):
        rows = open_table(settings, tables.FEEDBACK).scan(columns=["event_id"], predicate=_REAL)
        return any(batch.num_rows for batch in rows)


def feedback_to_fit(settings: Settings, columns: Sequence[str], predicate: str | None = None) -> pa.Table:
    """Simulated events count only while there are no others."""
    conditions = [predicate, _REAL if has_real_feedback(settings) else None]
    return read_table(settings, tables.FEEDBACK, columns, " AND ".join(filter(None, conditions)) or None)
