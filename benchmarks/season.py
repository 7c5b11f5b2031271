"""`python -m benchmarks.season DATA [quality|speed]` measures seasons and lifecycles.

Quality comes from the very fit and scorer that `season fit` and `season show` run, and speed from a running system.
"""

import argparse
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import psutil

from benchmarks import season_quality as quality
from benchmarks.limit import processor
from benchmarks.operations.tools import MIB, resident
from benchmarks.season_shop import Simulated, simulate
from benchmarks.system import System
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.records import Output
from infra.settings import Settings
from schemas import topics
from schemas.events import EPOCH
from schemas.records import STARTER, Embedding
from schemas.revisions import make_stamp, position

ROWS, STREAMED, ARTICLES = 1_000_000, 200_000, 10_000
Row = tuple[str, ...]


def measure_quality(data: Path, scratch: Path) -> Iterator[Row]:
    embeddings = scratch / "visuelle.parquet"
    System(scratch / "home").run("embed", data / "visuelle" / "catalog.jsonl", "--out", embeddings)
    yield from quality.visuelle(data, quality.visuelle_looks(data, embeddings))
    yield from quality.hermes(data, 2019)
    yield from quality.renttherunway(data, 2017)
    yield from quality.simulated(0)


def single_sales(shop: Simulated) -> pl.DataFrame:
    """A row for each unit, at a moment of its own, in order of time."""
    times = np.where(shop.feedback["kind"] == "sale", shop.feedback["quantity"], 1)
    rows = shop.feedback[np.repeat(np.arange(len(times)), times)]
    later = pl.Series(np.random.default_rng(0).integers(7 * 86_400_000, size=len(rows))).cast(
        pl.Duration("ms")
    )
    quantity = pl.when(kind="sale").then(1).otherwise("quantity").alias("quantity")
    return rows.with_columns(pl.col("occurred_at") + later, quantity).sort("occurred_at")


def embeddings_of(shop: Simulated) -> Iterator[Output]:
    for number, (article_id, kind) in enumerate(zip(shop.ids, shop.kinds, strict=True)):
        stamp = make_stamp(EPOCH, position(0, number))
        record = Embedding(
            article_id=article_id,
            attributes={"category": [kind], "brand": [f"brand {number % 300}"]},
            origin=stamp,
            revision=stamp,
            photos=["simulated"],
            model_version=STARTER,
            embedding=shop.vectors[number].tolist(),
        )
        yield Output(topics.embeddings(STARTER), article_id, record.model_dump_json().encode())


def measure_speed(scratch: Path) -> Iterator[Row]:
    shop = simulate(0, ARTICLES, weekly_units=1.5, stock_outs=0.3, launched=0.2, half_life=30)
    rows, first, second = single_sales(shop), scratch / "first.parquet", scratch / "second.parquet"
    rows[:ROWS].write_parquet(first)
    rows[ROWS : ROWS + STREAMED].write_parquet(second)
    with System(scratch / "home").running() as system:
        kafka = Kafka(Settings(home=system.home))
        kafka.publish(embeddings_of(shop))
        system.run("feedback", first, "--wait")
        system.settle()
        scorer, peak, began = psutil.Process(system.pids()["season"]), 0, time.perf_counter()
        with system.spawn("season", "fit", stdout=DEVNULL, stderr=DEVNULL) as fitting:
            while fitting.poll() is None:
                with suppress(psutil.NoSuchProcess):  # it has just ended
                    peak = max(peak, resident(fitting.pid) + resident(scorer.pid))
                time.sleep(0.1)
        if fitting.returncode:
            raise SystemExit("The fit failed")
        took = f"{time.perf_counter() - began:.0f} s, {peak / MIB:.0f} MiB with the scorer"
        yield f"`season fit` on {ROWS:,} rows, until {ARTICLES:,} new scores are in the lake", took, ""

        scorer.send_signal(signal.SIGSTOP)  # so that it has a backlog, and the machine to itself
        try:
            system.run("feedback", second, "--wait")
        finally:
            scorer.send_signal(signal.SIGCONT)
        began, spent = time.perf_counter(), sum(scorer.cpu_times()[:2])
        source = topics.COUNTED_FEEDBACK
        groups.wait_for(kafka, groups.Group("season", source), kafka.end_offsets(source), 60)
        rate, by_cpu = (
            STREAMED / each for each in (time.perf_counter() - began, sum(scorer.cpu_times()[:2]) - spent)
        )
        figure = f"{rate:,.0f} events/s ({by_cpu:,.0f} a CPU second), {resident(scorer.pid) / MIB:.0f} MiB"
        yield f"The scorer, on a backlog of {STREAMED:,} events", figure, ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=["quality", "speed"])
    arguments = parser.parse_args()
    print(f"{processor()}\n\n| Measure | Figure | Baselines |\n| --- | --- | --- |")
    with TemporaryDirectory() as folder:
        parts = {
            "quality": measure_quality(arguments.data, Path(folder)),
            "speed": measure_speed(Path(folder)),
        }
        for name in [arguments.part] if arguments.part else parts:
            for row in parts[name]:
                print(f"| {' | '.join(row)} |", flush=True)
