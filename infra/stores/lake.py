"""Opening the lake's Delta tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable
from deltalake.exceptions import DeltaError
from pydantic import BaseModel

from infra.errors import depending_on
from infra.formats import FORMAT_PROPERTY, check_format
from infra.settings import Settings
from schemas.records import FORMAT
from schemas.tables import Table

# A Delta application whose version rises with each repair, after which what a writer remembers is stale.
REPAIRS = "fashiondna:repairs"


@contextmanager
def lake_reachable(settings: Settings) -> Iterator[None]:
    with depending_on(f"the lake at {settings.lake_location}", DeltaError, OSError):
        try:
            yield
        except Exception as error:
            # A scan's failures have no type of their own.
            if type(error) in (Exception, pa.ArrowInvalid) and "External error" in str(error):
                raise DeltaError(str(error).partition("External error: ")[2]) from error
            raise


def location_of(settings: Settings, table: Table) -> str:
    return f"{settings.lake_location}/{table.name}"


def open_table(settings: Settings, table: Table) -> DeltaTable:
    """Creates the table where there is none."""
    location = location_of(settings, table)
    if not DeltaTable.is_deltatable(location):
        configuration = {
            # Updating one row rewrites its whole file, and the old one stays for the readers that have it open.
            "delta.targetFileSize": str(2 * 1024 * 1024),
            "delta.deletedFileRetentionDuration": "interval 1 hour",
            "delta.logRetentionDuration": "interval 1 day",
            # Each look at a writer's position reads every commit since the last checkpoint.
            "delta.checkpointInterval": "10",
            FORMAT_PROPERTY: str(FORMAT),
            **table.properties,
        }
        DeltaTable.create(
            location,
            table.schema,
            "ignore",
            table.partition_by,
            configuration=configuration,
            raise_if_key_not_exists=False,
        )
    opened = DeltaTable(location)
    check_format(f"the table {location}", opened.metadata().configuration.get(FORMAT_PROPERTY))
    return opened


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


def of_version(version: str | None) -> str | None:
    """The predicate for a model version's rows. A table without versions needs none."""
    return f"model_version = {sql_text(version)}" if version else None


def identity_of(table: DeltaTable) -> str:
    """Changes when the table is deleted and made again."""
    return str(table.metadata().id)


def position_name(topic_id: str, partition: int) -> str:
    """The Delta application whose transaction version is the next offset to read."""
    return f"fashiondna:{topic_id}:{partition}"


def as_rows(table: Table, records: Sequence[BaseModel]) -> pa.Table:
    # Dumping whole records would copy each vector, so only the fields that hold records of their own are.
    nested = {column.name for column in table.schema if "struct<" in str(column.type)}
    fields = [vars(each) | each.model_dump(include=nested) if nested else vars(each) for each in records]
    return pa.Table.from_pylist(fields, table.schema)


def merge_rows(
    table: DeltaTable,
    version: str | None,
    rows: pa.Table,
    removed: Sequence[str],
    commit: CommitProperties | None = None,
) -> None:
    """Replaces or adds each article's row, and deletes those of `removed`. No article may appear twice."""
    gone = pa.Table.from_pylist(
        [{"article_id": each, "model_version": version} for each in removed], rows.schema
    )
    flags = pa.array([False] * len(rows) + [True] * len(gone))
    source = pa.concat_tables([rows, gone]).append_column("gone", flags)
    same = "old.article_id = new.article_id" + (f" AND old.{of_version(version)}" if version else "")
    (
        table.merge(source, same, "new", "old", streamed_exec=False, commit_properties=commit)
        .when_matched_delete("new.gone")
        .when_matched_update_all(except_cols=["gone"])
        .when_not_matched_insert_all("NOT new.gone", except_cols=["gone"])
        .execute()
    )
