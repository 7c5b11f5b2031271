"""The indexer and the lake writer, each alone, on ready-made embeddings."""

import time
from itertools import count
from pathlib import Path

import numpy as np
import psutil

from benchmarks.operations import Figures
from benchmarks.operations.ready_made import RECORDS, random_vectors, ready_made
from benchmarks.operations.tools import MIB
from benchmarks.servers import deployed
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.stores.index import Index
from infra.stores.lake import read_table
from schemas import tables
from schemas.records import STARTER

Sample = tuple[int, float, float, int]  # records done, the time, and the writer's CPU seconds and memory


def _watch(kafka: Kafka, group: groups.Group, writer: psutil.Process) -> list[Sample]:
    """A sample at each commit. The writer has to rejoin its group before the first."""
    total, samples = sum(kafka.end_offsets(group.source).values()), [(0, 0.0, 0.0, 0)]
    writer.resume()
    while samples[-1][0] < total:
        done = sum(max(place.offset, 0) for place in groups.progress(kafka, group))
        if done > samples[-1][0]:
            samples.append((done, time.perf_counter(), sum(writer.cpu_times()[:2]), writer.memory_info().rss))
        time.sleep(0.1)
    writer.suspend()
    return samples[1:]


def _between(samples: list[Sample], start: int, end: int) -> str:
    done, moments, cpu, memory = np.array([sample for sample in samples if start <= sample[0] <= end]).T
    rate, cost = np.ptp(done) / np.ptp(moments), 1e6 * np.ptp(cpu) / np.ptp(done)
    return f"{rate:,.0f} records/s, {cost:.0f} µs of its own CPU each, {memory.max() / MIB:.0f} MiB"


def writers(_data: Path, scratch: Path, records: int = RECORDS, real_stores: bool = False) -> Figures:
    with (
        deployed(scratch, real_stores=real_stores) as (system, _),
        system.running(),
        system.settings() as settings,
    ):
        pids, kafka = system.pids(), Kafka(settings)
        for name in set(pids) - {"kafka", "milvus"}:
            psutil.Process(pids[name]).suspend()
        for start in range(0, records, 10_000):
            kafka.publish(map(ready_made, count(start), random_vectors(10_000, start)))
        for group in (groups.lake(STARTER), groups.indexer(STARTER)):
            samples = _watch(kafka, group, psutil.Process(pids[group.service]))
            for start, end in dict.fromkeys([(0, RECORDS), (0, records), (records - RECORDS, records)]):
                yield f"`{group.service}`, records {start:,} to {end:,}", _between(samples, start, end)
        in_lake = len(read_table(settings, tables.EMBEDDINGS, ["article_id"]))
        if {in_lake, Index(settings, STARTER).count()} != {records}:
            raise SystemExit("A store is not whole")


def million(data: Path, scratch: Path) -> Figures:
    """On the Milvus server, with the lake on SeaweedFS."""
    return writers(data, scratch, 10 * RECORDS, real_stores=True)
