"""Opening the lake's Delta tables."""

from contextlib import AbstractContextManager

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
            # A merge rewrites whole files, so small ones keep an update cheap.
            "delta.targetFileSize": str(16 * 1024 * 1024),
            # Replaced files pile up at a stream's pace. This is how far back a reader can travel.
            "delta.deletedFileRetentionDuration": "interval 1 day",
            "delta.logRetentionDuration": "interval 1 day",
        }
        DeltaTable.create(location, table.schema, "ignore", table.partition_by, configuration=configuration)
    return DeltaTable(location)
