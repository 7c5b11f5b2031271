"""Embedding a catalogue to a Parquet file, with no servers."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from infra.catalog import BadRow
from infra.chunks import chunks
from infra.errors import FashionDNAError
from pipeline.current import OnFailure, current_events
from pipeline.embedder import Embedder, Encoded
from pipeline.model.folder import Model
from pipeline.model.tags import Seen, Tagger
from pipeline.originals import Originals
from schemas import tables
from schemas.events import OnboardingEvent
from schemas.records import DIMENSIONS

# Features are far larger than a row, so only a small piece of a Parquet row group holds them at a time.
ROWS_PER_PIECE, PIECES_PER_GROUP = 512, 32
COLUMNS = pa.schema(
    [("article_id", pa.string()), ("model_version", pa.string()), ("embedding", pa.list_(pa.float32()))]
)

Row = tuple[OnboardingEvent, Encoded]


def embed_catalog(
    entries: Iterable[OnboardingEvent | BadRow],
    embedder: Embedder,
    originals: Originals,
    on_failure: OnFailure,
) -> Iterator[Row]:
    """Each article with its embedding. `on_failure` gets the id and cause of each that has none."""
    in_flight: deque[OnboardingEvent] = deque()

    def photos() -> Iterator[list[bytes]]:
        for event, found in originals.read_each(
            current_events(entries, on_failure), lambda event: event.images
        ):
            if isinstance(found, Exception):
                on_failure(event.article_id, str(found))
            else:
                in_flight.append(event)
                yield found

    for result in embedder.encode_stream(photos()):
        event = in_flight.popleft()
        if isinstance(result, Exception):
            on_failure(event.article_id, str(result))
        else:
            yield event, result


def write_embeddings(embedded: Iterator[Row], model: Model, out: Path) -> int:
    """Returns the number of rows. An earlier file at `out` stays until the new one is whole."""
    if out.is_dir():
        raise FashionDNAError(f"cannot write {out}: it is a folder")
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".{out.name}.{os.getpid()}")
    written, tagger = 0, Tagger.of(model)
    columns = COLUMNS.append(pa.field("tags", tables.TAGS)) if tagger else COLUMNS
    pieces = (_table(rows, model.version, tagger) for rows in chunks(embedded, ROWS_PER_PIECE))
    try:
        with pq.ParquetWriter(draft, columns, use_dictionary=["model_version"]) as writer:
            for group in chunks(pieces, PIECES_PER_GROUP):
                writer.write_table(pa.concat_tables(group))
                written += sum(map(len, group))
        if not written:
            raise FashionDNAError("no article could be embedded")
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
    return written


def _table(rows: list[Row], version: str, tagger: Tagger | None) -> pa.Table:
    ids = pa.array([event.article_id for event, _ in rows])
    numbers = np.concatenate([encoded.embedding for _, encoded in rows])
    vectors = pa.FixedSizeListArray.from_arrays(numbers, DIMENSIONS).cast(COLUMNS.field("embedding").type)
    table = pa.Table.from_arrays([ids, pa.repeat(version, len(rows)), vectors], schema=COLUMNS)
    if not tagger:
        return table
    tags = tagger.tags([Seen(encoded.features, event.source) for event, encoded in rows])
    return table.append_column("tags", pa.array(tags, tables.TAGS))
