"""`python -m benchmarks.feedback` imports a million simulated rows into a whole running system."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import psutil
from confluent_kafka import Consumer
from numpy.typing import NDArray

from benchmarks.limit import processor
from benchmarks.operations.tools import MIB, resident, seconds, spread
from benchmarks.system import PREFIX, System
from infra.background import in_daemon_thread

ROWS, ARTICLES, CUSTOMERS = 1_000_000, 20_000, 200_000
SERVICES = ("router", "lake", "kafka")


def write_rows(path: Path) -> Path:
    """In order of time, with a time and an id of its own in each, which is the most work for the reader."""
    random = np.random.default_rng(0)

    def named(prefix: str, numbers: NDArray[np.int64]) -> pl.Series:
        return prefix + pl.Series(numbers).cast(pl.String)

    columns = {
        "event_id": named("e-", np.arange(ROWS)),
        "article_id": named("A-", random.integers(0, ARTICLES, ROWS)),
        "occurred_at": pl.from_epoch(pl.Series(np.sort(random.integers(1_700_000_000, 1_760_000_000, ROWS)))),
        "kind": random.choice(["view", "sale", "return"], ROWS, p=[0.3, 0.55, 0.15]),
        "customer_id": named("c-", random.integers(0, CUSTOMERS, ROWS)),
    }
    pl.DataFrame(columns).write_csv(path)
    return path


def cpu_seconds(system: System) -> float:
    """Of the services that feedback passes, and of the commands that have ended."""
    services = (psutil.Process(system.pids()[name]).cpu_times() for name in SERVICES)
    own = psutil.Process().cpu_times()
    return sum(each.user + each.system for each in services) + own.children_user + own.children_system


def live_event(system: System, counted: Consumer) -> float:
    """Seconds from publishing it to reading it."""
    article_id, began = uuid.uuid4().hex, time.time()
    event = {"article_id": article_id, "occurred_at": "2026-01-01", "kind": "sale"}
    system.producer.produce(f"{PREFIX}feedback", json.dumps(event))
    while (message := counted.poll(120)) is not None:
        if message.key() == article_id.encode():
            return time.time() - began
    raise SystemExit("A live event was not counted")


def speed(scratch: Path) -> Iterator[tuple[str, str]]:
    path = write_rows(scratch / "feedback.csv")
    with System(scratch / "home").running() as system, closing(system.reader("feedback.counted")) as counted:
        services = [system.pids()[name] for name in SERVICES]
        delays, peak, spent, began = [], 0, cpu_seconds(system), time.perf_counter()
        with system.spawn("feedback", path, "--wait", stdout=DEVNULL, stderr=DEVNULL) as importing:
            ended = in_daemon_thread(lambda: (importing.wait(), time.perf_counter()))
            while not ended.done():
                with suppress(psutil.NoSuchProcess):  # it has just ended
                    peak = max(peak, sum(map(resident, [importing.pid, *services])))
                delays.append(live_event(system, counted))
                time.sleep(0.3)
        code, end = ended.result()
        if code:
            raise SystemExit("The import failed")
        yield "Importing 1,000,000 rows with `--wait`", f"{end - began:.1f} s"
        yield "Its CPU time in the command, router, lake and broker", f"{cpu_seconds(system) - spent:.0f} s"
        yield "Their peak memory together", f"{peak / MIB:.0f} MiB"
        yield "A live event meanwhile, until a reader of `feedback.counted` has it", spread(delays)
        yield "Importing the file again", f"{seconds(system.run, 'feedback', path, '--wait'):.1f} s"
        yield "`verify` with those rows", f"{seconds(system.run, 'verify'):.1f} s"
        yield "`forget` with those rows", f"{seconds(system.run, 'forget', 'c-1'):.1f} s"


if __name__ == "__main__":
    print(f"{processor()}\n\n| Measure | Figure |\n| --- | --- |")
    with TemporaryDirectory() as folder:
        for what, figure in speed(Path(folder)):
            print(f"| {what} | {figure} |", flush=True)
