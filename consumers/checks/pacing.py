"""Keeping the checker out of the way of the embedding stream and of searches."""

import os
import time

from threadpoolctl import threadpool_limits

from infra.kafka import groups
from infra.kafka.cluster import Kafka

# Not the lowest priority: a thread that never runs would keep the interpreter's lock from the health check.
NICENESS = 10
BUSY_FROM_RECORDS = 4
ASK_SECONDS = 2


class Upstream:
    """The stages that an article has to pass before it can be found."""

    def __init__(self, kafka: Kafka, version: str) -> None:
        self._kafka, self._groups = kafka, (groups.worker(version), groups.indexer(version))
        self._busy, self._asked = False, -float("inf")

    def is_busy(self) -> bool:
        if time.monotonic() - self._asked > ASK_SECONDS:
            self._busy = any(groups.lag(self._kafka, group) >= BUSY_FROM_RECORDS for group in self._groups)
            self._asked = time.monotonic()
        return self._busy


def take_the_back_seat() -> None:
    """One core, at low priority, also where no supervisor sets one. On Linux that is the calling thread's."""
    threadpool_limits(1)
    os.nice(max(NICENESS - os.nice(0), 0))
