"""Keeps the demo's simulated feedback away from a shop's own, where one home holds both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
from deltalake import DeltaTable

from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table, read_table, sql_text
from schemas import tables
from schemas.sample import SIMULATED

_OWN = f"COALESCE(event_id, '') NOT LIKE '{SIMULATED}%'"


@dataclass(frozen=True)
class Provenance:
    """Simulated events count until there is real feedback: any on an article that they do not name.

    So trying an event on one of the demo's articles does not take its history away.
    """

    has_simulated: bool
    has_real: bool

    @classmethod
    def of(cls, feedback: DeltaTable) -> Self:
        named = pa.table(feedback.scan(columns=["article_id"], predicate=f"event_id LIKE '{SIMULATED}%'"))
        sample = ", ".join(map(sql_text, named["article_id"].cast(pa.string()).unique().to_pylist()))
        others = feedback.scan(
            columns=["article_id"], predicate=f"article_id NOT IN ({sample})" if sample else None
        )
        return cls(bool(sample), any(batch.num_rows for batch in others))

    @property
    def condition(self) -> str | None:
        """What a row has to meet to count. None where all do."""
        return _OWN if self.has_simulated and self.has_real else None


def _provenance(settings: Settings) -> Provenance:
    with lake_reachable(settings):
        return Provenance.of(open_table(settings, tables.FEEDBACK))


def has_real_feedback(settings: Settings) -> bool:
    return _provenance(settings).has_real


def feedback_to_fit(settings: Settings, columns: Sequence[str], predicate: str | None = None) -> pa.Table:
    conditions = filter(None, [predicate, _provenance(settings).condition])
    return read_table(settings, tables.FEEDBACK, columns, " AND ".join(conditions) or None)
