"""Search over HTTP at 100,000 articles, while the index takes writes. It needs a trained detector in your home."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.distinct import write_distinct_photos
from benchmarks.operations import Figures
from benchmarks.operations.ready_made import RECORDS, random_vectors, ready_made
from benchmarks.operations.tools import MIB, resident, seconds
from benchmarks.street import lend_detector
from benchmarks.system import System, eventually, repeating
from infra.kafka.cluster import Kafka
from infra.settings import Settings

QUERIES = 100
WRITES_PER_SECOND = 200
K = 10


def _writing(kafka: Kafka) -> AbstractContextManager[None]:
    """Half new articles and half updates."""
    share = WRITES_PER_SECOND // 20

    def write(turn: int) -> None:
        numbers = [*range((turn - 1) * share, turn * share)]
        numbers += [RECORDS + number for number in numbers]
        kafka.publish(map(ready_made, numbers, random_vectors(len(numbers), turn)))

    return repeating(write, every=0.1)


def latency(ask: Callable[[int], httpx.Response], queries: int = QUERIES) -> str:
    samples = []
    for number in range(queries):
        start = time.perf_counter()
        ask(number).raise_for_status()
        samples.append(1000 * (time.perf_counter() - start))
        time.sleep(0.03)  # so that the queries meet many writes
    median, p95 = np.percentile(samples, [50, 95], method="higher")
    return f"median {median:.0f} ms, p95 {p95:.0f} ms"


def _recall(web: httpx.Client, vectors: Any, filtered: bool) -> str:
    shares = []
    for number in range(QUERIES):
        rows = np.arange(number + 1, RECORDS, 1000) if filtered else np.delete(np.arange(RECORDS), number)
        exact = {f"A{row}" for row in rows[np.argsort(-(vectors @ vectors[number])[rows])[:K]]}
        where = [f"brand={number + 1}"] if filtered else []
        hits = web.get(f"similar/A{number}", params={"k": K, "where": where}).json()["hits"]
        shares.append(len(exact & {hit["article_id"] for hit in hits}) / K)
    return f"{np.mean(shares):.3f}"


def search(data: Path, scratch: Path) -> Figures:
    vectors = random_vectors(RECORDS)
    photos = [path.read_bytes() for path in write_distinct_photos(data, scratch / "photos", QUERIES)]
    streets = [path.read_bytes() for path in sorted((data / "street-ccp").rglob("*.jpg"))]
    with (
        System(scratch / "home").running() as system,
        httpx.Client(base_url=f"{system.addresses['web']}/api/", timeout=60) as web,
    ):
        lend_detector(system)
        kafka = Kafka(Settings(home=system.home))
        start = time.perf_counter()
        kafka.publish(map(ready_made, count(), vectors))
        eventually(lambda: web.get("articles").json()["total"] == RECORDS, 300, 1)
        system.settle()
        yield f"{RECORDS:,} records through every consumer", f"{time.perf_counter() - start:.0f} s"
        yield "Recall@10 against exact search", _recall(web, vectors, filtered=False)
        yield "The same, with a filter that 0.1% pass", _recall(web, vectors, filtered=True)
        requests: dict[str, Callable[[int], httpx.Response]] = {
            "Similar articles": lambda n: web.get(f"similar/A{n}"),
            "With a filter that 0.1% pass": lambda n: web.get(f"similar/A{n}?where=brand={n}"),
            "With a filter that all pass": lambda n: web.get(f"similar/A{n}?where=source=benchmark"),
            "Search by a full-size photo": lambda n: web.post("search", files={"photos": photos[n]}),
            "Street search": lambda n: web.post("street", files={"photos": streets[n]}),
            "An article": lambda n: web.get(f"articles/A{n}"),
            "Browsing": lambda n: web.get(f"articles?offset={48 * n}"),
            "Finding by a title's words": lambda n: web.get(f"articles?q=number {n}"),
        }
        with _writing(kafka):
            for name, ask in requests.items():
                yield name, latency(ask)
        for command in (["similar", "A7", "--where", "brand=8"], ["withdraw", "A7", "--wait"], ["status"]):
            yield f"`{' '.join(command)}`", f"{seconds(system.run, *command):.2f} s"
        yield "Memory of `web`", f"{resident(system.pids()['web']) / MIB:.0f} MiB"
        yield "Memory of all processes", f"{sum(map(resident, system.pids().values())) / MIB:,.0f} MiB"
