"""The indexer and the lake writer, each alone, on ready-made embeddings."""

import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil

from benchmarks.operations import Figures
from benchmarks.operations.tools import MIB, seconds
from benchmarks.system import System
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.records import Output
from infra.settings import Settings
from schemas import topics
from schemas.records import DIMENSIONS, STARTER, Embedding
from schemas.revisions import make_stamp, position

RECORDS = 100_000


def _record(number: int, vector: list[float]) -> Output:
    stamp = make_stamp(datetime.now(UTC), position(0, number))
    record = Embedding(
        article_id=f"A{number}",
        title=f"Article number {number}",
        source="benchmark",
        attributes={
            "colour": [f"colour {number % 20}"],
            "category": [f"kind {number % 50}"],
            "brand": [f"{number % 999}"],
        },
        origin=stamp,
        revision=stamp,
        photos=[f"photos/00/{number:032}/{number:032}.jpg"],
        model_version=STARTER,
        embedding=vector,
    )
    return Output(topics.embeddings(STARTER), record.article_id, record.model_dump_json().encode())


def writers(_data: Path, scratch: Path) -> Figures:
    vectors = np.random.default_rng(0).normal(size=(RECORDS, DIMENSIONS)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    with System(scratch / "home").running() as system:
        pids = system.pids()
        for name in ("indexer", "lake"):
            psutil.Process(pids[name]).suspend()
        kafka = Kafka(Settings(home=system.home))
        kafka.publish(_record(number, vector.tolist()) for number, vector in enumerate(vectors))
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
        if system.settle()["articles"] != RECORDS:
            raise SystemExit("The index is not whole")
        for command in (
            ["similar", "A7"],
            ["similar", "A7", "--where", "brand=7"],
            ["withdraw", "A7", "--wait"],
        ):
            yield f"`{' '.join(command)}` at that size", f"{seconds(system.run, *command):.1f} s"
