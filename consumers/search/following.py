"""Keeping a mirror up to date with its version's topic."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path

import structlog

from consumers.search.mirror import Mirror
from infra.errors import UnavailableError, depending_on, one_line
from infra.kafka.changes import last_changes
from infra.kafka.cluster import Kafka
from infra.kafka.groups import Group
from infra.kafka.reading import Tail, read_topic
from infra.kafka.records import Record
from infra.monitoring import STARTING
from schemas import topics

# A query waits for one batch to be written.
BATCH = 200
# An older copy may have missed withdrawals that the topic no longer has.
STALE_SECONDS = 60 * 86_400

log = structlog.get_logger()


class Follower:
    """Follows in a thread of its own. `folder` is a cache, for this version and this process alone."""

    def __init__(self, kafka: Kafka, version: str, folder: Path) -> None:
        self._kafka, self._folder = kafka, folder
        self._group = Group("web", topics.embeddings(version), version)
        self.problem: str | None = STARTING  # why the mirror cannot be used now
        self._not_filling, self._stop = threading.Event(), threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def mirror(self, patience: float | None) -> Mirror:
        """Waits that many seconds, or as long as it takes, for one that is being filled."""
        self._not_filling.wait(patience)
        if (problem := self.problem) == STARTING:
            raise UnavailableError("the catalogue is still being read from Kafka: try again shortly")
        if problem:
            raise UnavailableError(problem)
        return self._mirror

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                with self._kafka.reachable(), depending_on(str(self._folder), sqlite3.Error, OSError):
                    self._follow()
            except Exception as error:  # searches go to Milvus meanwhile
                self.problem = f"cannot follow the catalogue: {one_line(error)}"
                self._not_filling.set()
                log.warning(self.problem)
                if type(error.__cause__) is sqlite3.DatabaseError:  # a damaged file
                    shutil.rmtree(self._folder, ignore_errors=True)
                self._stop.wait(1)

    def _follow(self) -> None:
        kafka, topic = self._kafka, self._group.source
        ends = kafka.end_offsets(topic)
        self._mirror = self._open(kafka.topic_id(topic).encode().hex(), ends)
        self._not_filling.clear()
        self.problem = STARTING
        self._take(read_topic(kafka, topic, dict.fromkeys(ends, 0) | self._mirror.positions(), ends))
        with closing(Tail(kafka, [topic], ends)) as tail:
            while not self._stop.is_set():
                self.problem = None
                self._not_filling.set()
                self._take(tail.poll(0.5))

    def _open(self, topic_id: str, ends: Mapping[int, int]) -> Mirror:
        path = self._folder / f"{topic_id}.db"
        # The embedded Milvus takes a tenth of a second at 100,000 articles, and seconds with a filter.
        searchable = not self._kafka.settings.milvus
        if path.exists() and time.time() - path.stat().st_mtime < STALE_SECONDS:
            kept = Mirror(path, searchable)
            # One that is ahead has records that Kafka lost in a power cut, or by going back to a backup.
            if all(offset <= ends.get(partition, 0) for partition, offset in kept.positions().items()):
                return kept
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        return Mirror(path, searchable)

    def _take(self, records: Iterator[Record]) -> None:
        while not self._stop.is_set() and (batch := list(islice(records, BATCH))):
            positions = {record.partition: record.offset + 1 for record in batch}
            self._mirror.apply(last_changes(batch, self._group), positions)
