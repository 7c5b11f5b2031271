"""A fit on a million simulated events, and requests at 100,000 simulated articles."""

import subprocess
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import orjson
import polars as pl
import psutil

from benchmarks.operations.ready_made import RECORDS, random_vectors, ready_made
from benchmarks.operations.searching import latency
from benchmarks.operations.tools import MIB, resident, seconds
from benchmarks.recommend import Rows, shoppers
from benchmarks.system import System
from infra.kafka.cluster import Kafka
from infra.settings import Settings

EVENTS, CUSTOMERS, DESIGNS, ASKED_AT_ONCE = 1_000_000, 85_000, 1000, 2000


def fill(system: System, scratch: Path) -> None:
    """Shoppers choose among designs, and each design has a hundred articles of very uneven popularity."""
    Kafka(Settings(home=system.home)).publish(map(ready_made, count(), random_vectors(RECORDS)))
    labels = {
        str(number): {"category": [str(number % 50)], "colour": [str(number % 20)]}
        for number in range(DESIGNS)
    }
    events = shoppers.simulate(labels, shoppers.launch_days(DESIGNS, 0, 0), CUSTOMERS, shoppers.DAYS, 0).head(
        EVENTS
    )
    share = pl.struct("customer_id", "article_id").hash() % 10_000 / 10_000
    number = pl.col("article_id").cast(pl.Int64) + DESIGNS * (share**2 * (RECORDS // DESIGNS)).cast(pl.Int64)
    events.with_columns(article_id=pl.format("A{}", number)).write_parquet(scratch / "feedback.parquet")
    system.run("feedback", scratch / "feedback.parquet", "--wait")
    system.settle()


def fitting(system: System) -> Rows:
    start, peak = time.perf_counter(), 0
    with system.spawn("recommend", "fit", "--json", stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.1)
        fitted = orjson.loads(process.communicate()[0])["recommender"]
    name = "`recommend fit`: {events:,} events, {articles:,} articles".format(**fitted)
    yield name, f"{time.perf_counter() - start:.0f} s, {peak / MIB:,.0f} MiB"
    recalls = (f"{fitted['comparison'][each]['recall_at_50']:.3f}" for each in ("ranker", "popularity"))
    yield "Its recall@50, and popularity's", ", ".join(recalls)


def asking(system: System) -> Rows:
    some = [f"A{number}" for number in np.random.default_rng(0).choice(RECORDS, 100)]
    with httpx.Client(base_url=f"{system.addresses['web']}/api/recommend/", timeout=120) as web:
        yield "The first request after a start", f"{seconds(web.get, 'for?customer_id=shopper-0'):.1f} s"
        web.put("campaigns/C", json={"articles": some, "budget": 1000, "bid": 1}).raise_for_status()
        requests: dict[str, Callable[[int], httpx.Response]] = {
            "For a customer": lambda n: web.get(f"for?customer_id=shopper-{n}"),
            "For a visitor's clicks": lambda n: web.get("for", params={"clicks": some[n : n + 5]}),
            "Ranking 100 articles": lambda n: web.post(
                "rank", json={"article_ids": some, "customer_id": f"shopper-{n}"}
            ),
            "Alternatives": lambda n: web.get(f"alternatives/{some[n]}"),
            "Completing a look": lambda n: web.get("outfit", params={"article_id": some[n]}),
            "Lookalikes of 5 articles": lambda n: web.post(
                "lookalikes", json={"article_ids": some[n : n + 5]}
            ),
            "A sponsored slot": lambda n: web.post("sponsored", json={"customer_id": f"shopper-{n}"}),
        }
        for name, ask in requests.items():
            yield name, latency(ask, 60)
    customers = [f"shopper-{number}" for number in range(ASKED_AT_ONCE)]
    commands = {
        f"`recommend for` {ASKED_AT_ONCE:,} customers": ["for", *customers, "-k", "50"],
        f"`recommend audience` among {CUSTOMERS:,} customers": ["audience", *some[:10]],
        "`recommend clusters`": ["clusters"],
    }
    for name, command in commands.items():
        yield name, f"{seconds(system.run, 'recommend', *command):.1f} s"
    pids = system.pids()
    yield (
        "Memory of `web`, and of `recommend`",
        ", ".join(f"{resident(pids[name]) / MIB:,.0f} MiB" for name in ("web", "recommend")),
    )


def measure(_data: Path, scratch: Path) -> Rows:
    yield "Measure", "Figure"
    with System(scratch / "home").running() as system:
        fill(system, scratch)
        yield from fitting(system)
        yield from asking(system)
