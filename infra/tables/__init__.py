"""Tables as people save them: CSV, TSV, Excel, Parquet and JSON."""

from collections.abc import Collection
from pathlib import Path

from infra.errors import FashionDNAError
from infra.tables import json_rows
from infra.tables.delimited import read_delimited
from infra.tables.options import TableOptions
from infra.tables.rows import Row, Table, column_key

__all__ = ["Row", "Table", "TableOptions", "column_key", "open_table"]


def open_table(path: Path, known: Collection[str], options: TableOptions) -> Table:
    """Finds the header by `known`, the `column_key`s that the caller can use, and streams the rows below it.

    Raises FashionDNAError or OSError, also while the rows are read.
    """
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise FashionDNAError(f"{path}: {suffix} files are not read; save it as .xlsx or CSV")
    if suffix in (".zip", ".gz"):
        raise FashionDNAError(f"{path} is compressed; unpack it first")
    # Each library is imported only for its own format, since they are slow to load.
    if suffix in (".xlsx", ".xlsm"):
        from infra.tables.excel import read_excel

        return read_excel(path, known, options)
    if suffix in (".parquet", ".pq"):
        from infra.tables.parquet import read_parquet

        return read_parquet(path)
    if suffix in json_rows.SUFFIXES:
        return json_rows.read_json_table(path, known, options.encoding)
    return read_delimited(path, known, options)
