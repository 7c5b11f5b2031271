"""The writer of the feedback table. It appends events, and removes those of forgotten customers."""

from collections.abc import Mapping

import pyarrow as pa
from deltalake import CommitProperties

from consumers.lake.writer import TableWriter
from infra.kafka import groups
from infra.kafka.forgotten import Forgotten
from infra.kafka.records import Output, Record
from infra.service import Context
from infra.stores.feedback import feedback_rows, without
from infra.stores.lake import lake_reachable
from schemas import tables, topics


class FeedbackWriter(TableWriter):
    batch_size = 50_000
    batch_bytes = 24 * 1024 * 1024
    check_seconds = 2.0  # `forget` waits for the next check

    def __init__(self, context: Context) -> None:
        super().__init__(context, groups.FEEDBACK_LAKE, tables.FEEDBACK)
        self._forgotten = Forgotten(context.kafka)

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        positions = super().start(notes)
        self._forgotten_id = self._kafka.topic_id(topics.FORGOTTEN)
        with lake_reachable(self._settings):
            # For each partition, since each replica answers for the rows that it wrote before it knew.
            self._erased = min(self._stored_positions(self._forgotten_id, notes).values(), default=0)
        return positions

    def process(self, batch: list[Record]) -> list[Output]:
        self._forgotten.refresh()
        if self._positions and self._erased < self._forgotten.position:
            with lake_reachable(self._settings):
                self._as_owner(self._erase)
        return super().process(batch)

    def _write(self, batch: list[Record], commit: CommitProperties) -> list[Output]:
        rows, letters = feedback_rows(batch)
        self._append(without(self._forgotten, rows), commit)
        return letters

    def _erase(self) -> list[Output]:
        present: set[str] = set()
        for rows in self._table.scan(columns=["customer_id"]):
            present.update(self._forgotten.among(pa.record_batch(rows)[0].unique().to_pylist()))
        if present:
            # The table's log would keep a `delete`'s predicate. Of a merge it keeps the source's least and
            # greatest value, so those are two that no id can be.
            gone = pa.table({"customer_id": ["\t", *present, "\U0010ffff"]})
            same = "old.customer_id = gone.customer_id"
            self._table.merge(gone, same, "gone", "old").when_matched_delete().execute()
        done = self._noting(self._forgotten_id, dict.fromkeys(self._positions, self._forgotten.position))
        self._append(tables.FEEDBACK.schema.empty_table(), done)
        self._erased = self._forgotten.position
        return []
