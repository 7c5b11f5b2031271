"""Telling when a version's stores hold everything, although the log never stands still."""

import time
from collections.abc import Iterator

from infra.kafka import groups
from infra.kafka.cluster import Kafka

# How far the version may trail the log at the switch. A busy system gets more, as the rounds go by.
CLOSE_SECONDS = 0.5
LOOSEST_SECONDS = 30


def catching_up(kafka: Kafka, version: str) -> Iterator[None]:
    """Yields while there is more to wait for.

    A round ends when all that was in `articles` at its start has reached both stores. So after a short
    round, the version is at most that far behind.
    """
    allowed = CLOSE_SECONDS
    while True:
        began = time.monotonic()
        for step in ([groups.worker(version)], [groups.indexer(version), groups.lake(version)]):
            ends = kafka.end_offsets(step[0].source)
            for group in step:
                while not groups.has_reached(kafka, group, ends):
                    yield
        if time.monotonic() - began <= allowed:
            return
        allowed = min(allowed * 1.2, LOOSEST_SECONDS)
        yield
