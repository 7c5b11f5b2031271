"""Records of `feedback.counted` as rows of the feedback table."""

from io import BytesIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from pydantic import ValidationError

from infra.kafka import groups
from infra.kafka.forgotten import Forgotten
from infra.kafka.records import Output, Record, refuse
from infra.stores.lake import as_rows
from schemas import tables
from schemas.feedback import CountedFeedback

_RECORD = pa.schema([("events", pa.list_(pa.struct(tables.FEEDBACK.schema)))])


def feedback_rows(batch: list[Record]) -> tuple[pa.Table, list[Output]]:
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


def without(forgotten: Forgotten, rows: pa.Table) -> pa.Table:
    unwanted = forgotten.among(rows["customer_id"].unique().to_pylist()) if forgotten else None
    return rows.filter(pc.invert(pc.is_in(rows["customer_id"], pa.array(unwanted)))) if unwanted else rows
