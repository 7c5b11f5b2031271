"""Keeping a mirror up to date with its version's topic."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import structlog

from consumers.search.mirror import Mirror
from infra.errors import UnavailableError, depending_on
from infra.kafka.changes import last_changes
from infra.kafka.cluster import Kafka
from infra.kafka.groups import Group
from infra.kafka.reading import Tail, read_topic
from infra.kafka.records import Record
from schemas import topics

# A query waits for one batch to be written.
BATCH = 200
# An older copy may have missed withdrawals that the topic no longer has.
STALE_SECONDS = 60 * 86_400
PATIENCE_SECONDS = 20

log = structlog.get_logger()


class Follower:
    """Follows in a thread of its own. `folder` is a cache, for this version and this process alone."""

    def __init__(self, kafka: Kafka, version: str, folder: Path) -> None:
        self._kafka, self._folder = kafka, folder
        self._group = Group("web", topics.embeddings(version), version)
        self._caught_up, self._stop = threading.Event(), threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def is_current(self) -> bool:
        return self._caught_up.is_set()

    def mirror(self) -> Mirror:
        """Waits a while for one that is being filled."""
        if not self._caught_up.wait(PATIENCE_SECONDS):
            raise UnavailableError("the catalogue is still being read from Kafka: try again shortly")
        return self._mirror

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                with self._kafka.reachable(), depending_on(str(self._folder), sqlite3.Error, OSError):
                    self._follow()
            except Exception as error:  # searches go to Milvus meanwhile
                self._caught_up.clear()
                log.warning("cannot follow the catalogue", cause=str(error))
                if type(error.__cause__) is sqlite3.DatabaseError:  # a damaged file
                    shutil.rmtree(self._folder, ignore_errors=True)
                self._stop.wait(1)

    def _follow(self) -> None:
        kafka, topic = self._kafka, self._group.source
        self._mirror = self._open(kafka.topic_id(topic).encode().hex())
        ends = kafka.end_offsets(topic)
        self._take(read_topic(kafka, topic, dict.fromkeys(ends, 0) | self._mirror.positions(), ends))
        with closing(Tail(kafka, [topic], ends)) as tail:
            self._caught_up.set()
            while not self._stop.is_set():
                self._take(tail.poll(0.5))

    def _open(self, topic_id: str) -> Mirror:
        path = self._folder / f"{topic_id}.db"
        if not path.exists() or time.time() - path.stat().st_mtime > STALE_SECONDS:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(parents=True)
        # The embedded Milvus takes a tenth of a second at 100,000 articles, and seconds with a filter.
        return Mirror(path, searchable=not self._kafka.settings.milvus)

    def _take(self, records: Iterator[Record]) -> None:
        while not self._stop.is_set() and (batch := list(islice(records, BATCH))):
            positions = {record.partition: record.offset + 1 for record in batch}
            self._mirror.apply(last_changes(batch, self._group), positions)
