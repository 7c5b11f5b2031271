"""The Delta tables, as copies."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, Transaction, write_deltalake
from deltalake.exceptions import DeltaProtocolError
from deltalake.fs import DeltaStorageHandler
from pyarrow.fs import FileSelector, PyFileSystem

from consumers.verify.copies import Copy, CurrentRows, DamagedError, batches
from infra.errors import FashionDNAError, one_line
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.forgotten import Forgotten
from infra.kafka.reading import read_topic
from infra.stores import lake
from infra.stores.feedback import feedback_rows, without
from schemas import tables

IDENTITY = ["article_id", "kind", "event_id"]


def _as_repair() -> CommitProperties:
    return CommitProperties(app_transactions=[Transaction(lake.REPAIRS, time.time_ns())])


class TableCopy(Copy):
    key_columns: Sequence[str] = ("article_id",)

    def __init__(self, kafka: Kafka, group: groups.Group, layout: tables.Table) -> None:
        self.kafka, self.group, self._layout = kafka, group, layout
        self.title = f"lake/{layout.name}" + (f" of {group.version}" if group.version else "")
        self._location = lake.location_of(kafka.settings, layout)

    def identity(self) -> str | None:
        with lake.lake_reachable(self.kafka.settings):
            if not DeltaTable.is_deltatable(self._location):
                return None
        with self._reading():
            return lake.identity_of(DeltaTable(self._location))

    def discard_damage(self) -> None:
        with lake.lake_reachable(self.kafka.settings):
            try:
                self.identity()
            except DamagedError as error:
                self._discard_log(error)
                return
            table, files = DeltaTable(self._location), self._files()
            for path in pa.table(table.get_add_actions())["path"].to_pylist():
                with suppress(FileNotFoundError):
                    # Fetched first, so that an outage is never taken for damage.
                    with files.open_input_file(path) as file:
                        content = file.read()
                    try:
                        pq.ParquetFile(pa.BufferReader(content)).read()
                    except (pa.ArrowException, OSError):
                        files.delete_file(path)
            table.repair(commit_properties=_as_repair())  # forgets the files that are not there

    def _discard_log(self, _damage: DamagedError) -> None:
        """The writer then fills a new table, and later removes the old one's files."""
        self._files().delete_dir("_delta_log")

    def _files(self) -> PyFileSystem:
        return PyFileSystem(DeltaStorageHandler(self._location))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except DeltaProtocolError as error:
            raise FashionDNAError(f"{self.title} needs a newer deltalake: {one_line(error)}") from None
        except Exception as error:  # a scan's failures come as any type
            with lake.lake_reachable(self.kafka.settings):
                self._files().get_file_info(FileSelector("_delta_log", allow_not_found=True))
            raise DamagedError(one_line(error)) from None

    def stored(self) -> Iterator[pl.DataFrame]:
        return map(self._listed, self._scan())

    def _scan(self) -> Iterator[pa.Table]:
        with self._reading():
            schema, predicate = self._layout.schema, lake.of_version(self.group.version)
            for rows in DeltaTable(self._location).scan(columns=schema.names, predicate=predicate):
                yield pa.table(rows).cast(schema)

    def _listed(self, rows: pa.Table) -> pl.DataFrame:
        frame = pl.DataFrame(rows)
        key = pl.concat_str(self.key_columns, separator="\t", ignore_nulls=True)
        return frame.select(key=key, digest=frame.hash_rows())


class ArticleTable(TableCopy, CurrentRows):
    def listed(self, records: Sequence[Any]) -> pl.DataFrame:
        return self._listed(lake.as_rows(self._layout, records))

    def put(self, records: Sequence[Any], removed: Sequence[str]) -> None:
        with lake.lake_reachable(self.kafka.settings):
            table = lake.open_table(self.kafka.settings, self._layout)
            lake.merge_rows(
                table, self.group.version, lake.as_rows(self._layout, records), removed, _as_repair()
            )


class FeedbackTable(TableCopy):
    """It outlasts its topic. So a row that the log lacks is no difference, and is never removed."""

    key_columns = IDENTITY

    def __init__(self, kafka: Kafka) -> None:
        super().__init__(kafka, groups.FEEDBACK_LAKE, tables.FEEDBACK)
        self._forgotten = Forgotten(kafka)

    def logged(self, ends: Mapping[int, int]) -> Iterator[pl.DataFrame]:
        for rows in self._events(ends):
            yield self._listed(rows).with_columns(offset=pl.lit(0, pl.Int64))

    def lasting(self, differences: pl.DataFrame, ends: Mapping[int, int]) -> pl.DataFrame:
        differences, known = differences.filter(pl.col("problem") != "extra"), self._forgotten.position
        self._forgotten.refresh()
        if len(differences) and self._forgotten.position > known:  # their rows may have gone meanwhile
            return pl.concat(
                [
                    differences.clear(),
                    *(differences.join(each, "key", how="semi") for each in self.logged(ends)),
                ]
            )
        return differences

    def restore(self, differences: pl.DataFrame) -> None:
        """Only what the writer has passed, since it will append the rest."""
        topic_id = self.kafka.topic_id(self.group.source)
        with lake.lake_reachable(self.kafka.settings):
            table = lake.open_table(self.kafka.settings, self._layout)
            passed = {
                partition: table.transaction_version(lake.position_name(topic_id, partition)) or 0
                for partition in self.kafka.end_offsets(self.group.source)
            }
            same = " AND ".join(f"old.{name} = new.{name}" for name in IDENTITY)
            for rows in self._events(passed):
                problems = self._listed(rows).join(differences, "key", how="left", maintain_order="left")[
                    "problem"
                ]
                if len(present := rows.filter(problems.is_in(["wrong", "doubled"]).to_arrow())):
                    table.merge(present.select(IDENTITY), same, "new", "old").when_matched_delete().execute()
                if len(wanted := rows.filter(problems.is_not_null().to_arrow())):
                    write_deltalake(table, wanted, mode="append", commit_properties=_as_repair())

    def _discard_log(self, damage: DamagedError) -> None:
        raise FashionDNAError(
            f"the log of {self._location} cannot be read ({damage}), and Kafka has only recent feedback: "
            "restore the folder from a backup, or move it away to have it filled with what Kafka has"
        )

    def _events(self, ends: Mapping[int, int]) -> Iterator[pa.Table]:
        self._forgotten.refresh()
        for batch in batches(read_topic(self.kafka, self.group.source, ends=ends)):
            yield without(self._forgotten, feedback_rows(batch)[0])
