"""The indexer and the lake writer, each alone, on ready-made embeddings."""

import time
from pathlib import Path

import psutil

from benchmarks.operations import Figures
from benchmarks.operations.ready_made import RECORDS, random_vectors, ready_made
from benchmarks.operations.tools import MIB
from benchmarks.system import System
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.settings import Settings
from infra.stores.index import Index
from schemas import topics
from schemas.records import STARTER


def writers(_data: Path, scratch: Path) -> Figures:
    with System(scratch / "home").running() as system:
        pids = system.pids()
        for name in set(pids) - {"kafka", "milvus"}:
            psutil.Process(pids[name]).suspend()
        kafka = Kafka(Settings(home=system.home))
        kafka.publish(ready_made(number, vector) for number, vector in enumerate(random_vectors(RECORDS)))
        ends = kafka.end_offsets(topics.embeddings(STARTER))
        for group in (groups.lake(STARTER), groups.indexer(STARTER)):
            writer, peak = psutil.Process(pids[group.service]), 0
            waiting = groups.lag(kafka, group)
            writer.resume()
            # The clock starts at its first commit, since it first has to rejoin its group.
            while (left := groups.lag(kafka, group)) == waiting:
                time.sleep(0.05)
            start = time.perf_counter()
            while not groups.has_reached(kafka, group, ends):
                peak = max(peak, writer.memory_info().rss)
                time.sleep(0.1)
            rate = left / (time.perf_counter() - start)
            yield (
                f"`{group.service}` alone, {RECORDS:,} records",
                f"{rate:,.0f} records/s, {peak / MIB:.0f} MiB",
            )
        if len(system.in_lake()) != RECORDS or Index(kafka.settings, STARTER).count() != RECORDS:
            raise SystemExit("A store is not whole")
