"""The writers of the tables that have one current row an article: the embeddings and the scores."""

import time
from collections.abc import Mapping

import pyarrow as pa
from deltalake import CommitProperties

from consumers.lake.writer import TableWriter
from infra.diskmap import DiskMap
from infra.kafka import groups
from infra.kafka.changes import last_changes
from infra.kafka.records import Output, Record
from infra.service import Context
from infra.stores.lake import as_rows, lake_reachable, merge_rows, of_version
from schemas import tables

# The costlier a write, the longer the next batch gathers.
LONGEST_GATHER = 10
GATHER_PER_MERGE_SECOND = 3


class CurrentRows(TableWriter):
    def __init__(self, context: Context, group: groups.Group, table: tables.Table) -> None:
        super().__init__(context, group, table)
        self._known = DiskMap()  # the articles that have a row
        self._rested = 0.0

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        positions = super().start(notes)
        self._known.clear()
        with lake_reachable(self._settings):
            for rows in self._table.scan(columns=["article_id"], predicate=of_version(self.group.version)):
                self._known.update((article_id, "") for article_id in pa.record_batch(rows)[0].to_pylist())
        return positions

    def gather_seconds(self) -> float:
        return max(self._rested - time.monotonic(), self.shortest_gather)

    def _write(self, batch: list[Record], commit: CommitProperties) -> list[Output]:
        changes = last_changes(batch, self.group)
        withdrawn = [article_id for article_id in changes.withdrawn if article_id in self._known]
        rows = as_rows(self._layout, changes.records)
        if withdrawn or any(record.article_id in self._known for record in changes.records):
            began = time.monotonic()
            merge_rows(self._table, self.group.version, rows, withdrawn, commit)
            rest = GATHER_PER_MERGE_SECOND * (time.monotonic() - began)
            self._rested = time.monotonic() + min(rest, LONGEST_GATHER)
        else:  # a merge costs more as the table grows, an append does not
            self._append(rows, commit)
        self._known.update((record.article_id, "") for record in changes.records)
        for article_id in withdrawn:
            self._known.discard(article_id)
        return changes.letters


class LakeWriter(CurrentRows):
    def __init__(self, context: Context, version: str) -> None:
        super().__init__(context, groups.lake(version), tables.EMBEDDINGS)


class ScoreWriter(CurrentRows):
    shortest_gather = 1.0  # scores change with every sale, and each change rewrites a file


def size_writer(context: Context) -> ScoreWriter:
    return ScoreWriter(context, groups.SIZE_LAKE, tables.SIZE_SCORES)


def season_writer(context: Context) -> ScoreWriter:
    return ScoreWriter(context, groups.SEASON_LAKE, tables.SEASON_SCORES)
