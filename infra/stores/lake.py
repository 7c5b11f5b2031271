"""Opening the lake's Delta tables."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from infra.errors import depending_on
from infra.settings import Settings
from schemas.tables import Table


def lake_reachable(settings: Settings) -> AbstractContextManager[None]:
    return depending_on(f"the lake at {settings.lake_location}", DeltaError, OSError)


def open_table(settings: Settings, table: Table) -> DeltaTable:
    """Creates the table where there is none."""
    location = f"{settings.lake_location}/{table.name}"
    if not DeltaTable.is_deltatable(location):
        configuration = {
            # Updating one row rewrites its whole file, and the old one stays for the readers that have it open.
            "delta.targetFileSize": str(2 * 1024 * 1024),
            "delta.deletedFileRetentionDuration": "interval 1 hour",
            "delta.logRetentionDuration": "interval 1 day",
        }
        DeltaTable.create(location, table.schema, "ignore", table.partition_by, configuration=configuration)
    return DeltaTable(location)


def sql_text(text: str) -> str:
    """Text as a string in a predicate."""
    return "'" + text.replace("'", "''") + "'"


def read_table(
    settings: Settings, table: Table, columns: Sequence[str] | None = None, predicate: str | None = None
) -> pa.Table:
    """With the types of the table's schema, where a scan gives views. Raises UnavailableError."""
    schema = pa.schema([table.schema.field(name) for name in columns or table.schema.names])
    with lake_reachable(settings):
        rows = open_table(settings, table).scan(columns=schema.names, predicate=predicate)
        return pa.table(rows).cast(schema)
