"""The writer of the feedback table. It appends events, and removes those of forgotten customers."""

from collections.abc import Mapping
from io import BytesIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from deltalake import CommitProperties
from pydantic import ValidationError

from consumers.lake.writer import TableWriter
from infra.kafka import groups
from infra.kafka.forgotten import Forgotten
from infra.kafka.records import Output, Record, refuse
from infra.service import Context
from infra.stores.lake import as_rows, lake_reachable
from schemas import tables, topics
from schemas.feedback import CountedFeedback

_RECORD = pa.schema([("events", pa.list_(pa.struct(tables.FEEDBACK.schema)))])


def _rows(batch: list[Record]) -> tuple[pa.Table, list[Output]]:
    """Arrow reads a batch ten times as fast as pydantic does, but cannot say which record is at fault."""
    lines = b"\n".join(record.value or b"" for record in batch)
    try:
        read = pyarrow.json.read_json(
            BytesIO(lines),
            pyarrow.json.ReadOptions(use_threads=False, block_size=4 * 1024 * 1024),
            pyarrow.json.ParseOptions(_RECORD, unexpected_field_behavior="error"),
        )
        rows = pa.Table.from_struct_array(pc.list_flatten(read["events"]))
        if not any(rows[name].null_count for name in ("article_id", "occurred_at", "kind", "quantity")):
            return rows, []
    except pa.ArrowInvalid:
        pass
    events, letters = [], []
    for record in batch:
        try:
            events += CountedFeedback.model_validate_json(record.value or b"").events
        except ValidationError as error:
            letters.append(refuse(record, groups.FEEDBACK_LAKE.service, error))
    return as_rows(tables.FEEDBACK, events), letters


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
        rows, letters = _rows(batch)
        if unwanted := self._forgotten_among(rows["customer_id"]):
            rows = rows.filter(pc.invert(pc.is_in(rows["customer_id"], pa.array(list(unwanted)))))
        self._append(rows, commit)
        return letters

    def _forgotten_among(self, customers: pa.Array | pa.ChunkedArray) -> set[str]:
        return {
            each
            for each in (customers.unique().to_pylist() if self._forgotten else ())
            if each in self._forgotten
        }

    def _erase(self) -> list[Output]:
        present: set[str] = set()
        for rows in self._table.scan(columns=["customer_id"]):
            present |= self._forgotten_among(pa.record_batch(rows)[0])
        if present:
            # Not `delete`, whose predicate would keep the ids in the table's log.
            gone = pa.table({"customer_id": list(present)})
            same = "old.customer_id = gone.customer_id"
            self._table.merge(gone, same, "gone", "old").when_matched_delete().execute()
        done = self._noting(self._forgotten_id, dict.fromkeys(self._positions, self._forgotten.position))
        self._append(tables.FEEDBACK.schema.empty_table(), done)
        self._erased = self._forgotten.position
        return []
