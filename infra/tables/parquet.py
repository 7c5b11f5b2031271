"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from infra.errors import FashionDNAError
from infra.tables.rows import Row, Table, table_from
from infra.tables.typed import cell_of


def read_parquet(path: Path) -> Table:
    """A struct's fields are columns of their own. Rows count from 1."""
    return table_from(_rows(path), header_line=0)


def _rows(path: Path) -> Iterator[Row]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = []
            for field in file.schema_arrow:
                names += (
                    [part.name for part in field.type] if pa.types.is_struct(field.type) else [field.name]
                )
            # pandas stores its row index under such a name.
            yield Row(0, ["" if name.startswith("__index_level_") else name for name in names])
            line = 0
            for batch in file.iter_batches(batch_size=2048, use_threads=False):
                columns = (column.to_pylist() for column in pa.table(batch).flatten().columns)
                for values in zip(*columns, strict=True):
                    line += 1
                    yield Row(line, [cell_of(value) for value in values])
    except (pa.ArrowException, OverflowError) as error:
        raise FashionDNAError(f"{path} is not a readable Parquet file: {error}") from None
