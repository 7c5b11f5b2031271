"""A store as the copy of a topic."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from consumers.verify.ledger import STORED
from infra.errors import FashionDNAError
from infra.kafka.changes import last_changes
from infra.kafka.cluster import Kafka
from infra.kafka.groups import Group
from infra.kafka.reading import read_topic
from infra.kafka.records import Record

BATCH_BYTES = 8 * 1024 * 1024


class DamagedError(FashionDNAError):
    """The store's server or file system answers, but the store cannot be read."""


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.value or b"") + 100
        if size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Copy(ABC):
    """Methods raise UnavailableError in an outage. Those that read the store raise DamagedError too."""

    title: str
    kafka: Kafka
    group: Group  # of its writer

    @abstractmethod
    def identity(self) -> str | None:
        """What its writer notes with its offsets. None where the store is not there."""

    @abstractmethod
    def logged(self, ends: Mapping[int, int]) -> Iterator[pl.DataFrame]: ...

    @abstractmethod
    def stored(self) -> Iterator[pl.DataFrame]: ...

    @abstractmethod
    def lasting(self, differences: pl.DataFrame, ends: Mapping[int, int]) -> pl.DataFrame:
        """Those that the events since `ends` do not explain."""

    @abstractmethod
    def restore(self, differences: pl.DataFrame) -> None: ...

    @abstractmethod
    def discard_damage(self) -> None:
        """Leaves a store that can be read, and that may lack rows."""


class CurrentRows(Copy):
    """A copy with one row for each article's last record."""

    @abstractmethod
    def listed(self, records: Sequence[Any]) -> pl.DataFrame:
        """As `stored` lists their rows."""

    @abstractmethod
    def put(self, records: Sequence[Any], removed: Sequence[str]) -> None: ...

    def logged(self, ends: Mapping[int, int]) -> Iterator[pl.DataFrame]:
        for batch in batches(read_topic(self.kafka, self.group.source, ends=ends)):
            changes = last_changes(batch, self.group)
            gone = pl.DataFrame({"key": changes.withdrawn, "digest": [None] * len(changes.withdrawn)}, STORED)
            rows = pl.concat([self.listed(changes.records), gone])
            yield rows.with_columns(
                offset=pl.Series([changes.offsets[key] for key in rows["key"]], dtype=pl.Int64)
            )

    def lasting(self, differences: pl.DataFrame, ends: Mapping[int, int]) -> pl.DataFrame:
        if differences.is_empty():
            return differences
        changed = {record.key for record in read_topic(self.kafka, self.group.source, ends)}
        return differences.filter(~pl.col("key").is_in(pl.Series(list(changed), dtype=pl.String).implode()))

    def restore(self, differences: pl.DataFrame) -> None:
        """It may overwrite what the writer has just written, so compare again afterwards."""
        if surplus := differences.filter(pl.col("problem").is_in(["extra", "doubled"]))["key"].to_list():
            self.put([], surplus)
        last = dict(differences.select("key", "offset").drop_nulls().iter_rows())
        log = read_topic(self.kafka, self.group.source) if last else ()
        for batch in batches(each for each in log if each.key in last and each.offset >= last[each.key]):
            changes = last_changes(batch, self.group)
            self.put(changes.records, changes.withdrawn)
