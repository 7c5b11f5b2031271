"""The speed of both scorers, each alone, on a simulated shop with a million events and made-up embeddings."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import polars as pl
import psutil

from benchmarks.operations.tools import MIB, resident
from benchmarks.system import System, eventually
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.records import Output
from infra.settings import Settings
from schemas import topics
from schemas.records import DIMENSIONS, STARTER, Embedding

SCORERS = {"size": groups.SIZE, "season": groups.SEASON}
ARTICLES, FIRST_ROWS, ROWS, SINGLES = 5000, 20_000, 1_000_000, 50_000


def publish_embeddings(kafka: Kafka) -> np.ndarray:
    """Returns each article's share of "too small", which its embedding tells."""
    random, stamp = np.random.default_rng(0), f"{0:017}-0000-{0:016}"
    traits = random.normal(size=(ARTICLES, 12))
    vectors = traits @ random.normal(size=(12, DIMENSIONS))
    records = (
        Embedding(
            article_id=f"A-{number}",
            attributes={"category": [f"C-{number % 20}"]},
            origin=stamp,
            revision=stamp,
            photos=["none"],
            model_version=STARTER,
            embedding=(vector / np.linalg.norm(vector)).tolist(),
        )
        for number, vector in enumerate(vectors)
    )
    kafka.publish(
        Output(topics.embeddings(STARTER), each.article_id, each.model_dump_json().encode())
        for each in records
    )
    return np.where(traits[:, 0] > 1, 0.25, 0.06)


def events(small: np.ndarray, rows: int) -> pl.DataFrame:
    """Over two years, each at a second of its own. Every one changes the size scorer's state."""
    random = np.random.default_rng(rows)
    article, luck = random.integers(0, ARTICLES, rows), random.random(rows)
    fit = np.select([luck < small[article], luck > 0.95], ["too_small", "too_large"], "")
    return pl.DataFrame(
        {
            "article_id": "A-" + pl.Series(article).cast(pl.String),
            "occurred_at": pl.from_epoch(
                pl.Series(np.sort(random.integers(1_700_000_000, 1_763_000_000, rows)))
            ),
            "kind": np.where(fit == "", "sale", "return"),
            "fit": pl.Series(fit).replace("", None),
        }
    )


@contextmanager
def frozen(process: psutil.Process) -> Iterator[None]:
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def watch(process: psutil.Process, is_done: Callable[[], bool]) -> tuple[float, str]:
    """The seconds until it is done, and what it used meanwhile."""
    began, before, spent, peak = time.perf_counter(), sum(process.cpu_times()[:2]), 0.0, 0

    def sampled() -> bool:
        nonlocal spent, peak
        with suppress(psutil.NoSuchProcess):
            spent, peak = sum(process.cpu_times()[:2]) - before, max(peak, resident(process.pid))
        return is_done()

    eventually(sampled, 1800)
    return time.perf_counter() - began, f"{spent:.0f} CPU-s, {peak / MIB:.0f} MiB"


def speed(scratch: Path) -> Iterator[tuple[str, str]]:
    with System(scratch / "home").running() as system:
        kafka = Kafka(Settings(home=system.home))
        small = publish_embeddings(kafka)

        def import_rows(rows: int) -> None:
            events(small, rows).write_parquet(scratch / "feedback.parquet")
            system.run("feedback", scratch / "feedback.parquet", "--wait")

        def publish_singles(rows: int) -> None:
            """The costliest shape: live events, with one in each record."""
            single = events(small, rows).with_columns(pl.col("occurred_at").dt.strftime("%FT%TZ"), quantity=1)
            kafka.publish(
                Output(topics.COUNTED_FEEDBACK, each["article_id"], json.dumps({"events": [each]}).encode())
                for each in single.with_columns(event_id=pl.int_range(rows).cast(pl.String)).iter_rows(
                    named=True
                )
            )
            groups.wait_for(kafka, groups.FEEDBACK_LAKE, kafka.end_offsets(topics.COUNTED_FEEDBACK), 60)

        import_rows(FIRST_ROWS)
        groups.wait_for(kafka, groups.lake(STARTER), kafka.end_offsets(topics.embeddings(STARTER)), 60)
        for name in SCORERS:
            system.run(name, "fit")
        processes = {name: psutil.Process(system.pids()[name]) for name in SCORERS}
        for what, rows, publish in (("imported", ROWS, import_rows), ("single", SINGLES, publish_singles)):
            with ExitStack() as everyone:
                thaws = {name: everyone.enter_context(ExitStack()) for name in SCORERS}
                for name, thaw in thaws.items():
                    thaw.enter_context(frozen(processes[name]))
                publish(rows)
                ends = kafka.end_offsets(topics.COUNTED_FEEDBACK)
                for name, group in SCORERS.items():
                    thaws[name].close()
                    seconds, used = watch(processes[name], partial(groups.has_reached, kafka, group, ends))
                    yield f"`{name}`: {rows:,} {what} events", f"{rows / seconds:,.0f} events/s ({used})"
        for name in SCORERS:
            with system.spawn(name, "fit", stdout=DEVNULL, stderr=DEVNULL) as fitting:
                seconds, used = watch(psutil.Process(fitting.pid), lambda: fitting.poll() is not None)
            if fitting.returncode:
                raise SystemExit(f"{name} fit failed")
            yield f"`{name} fit` on them all, with rescoring", f"{seconds:.1f} s ({used})"
