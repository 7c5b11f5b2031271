"""How long a person or a single event waits."""

import io
import json
import statistics
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from PIL import Image

from benchmarks.distinct import write_distinct_photos
from benchmarks.operations import Figures
from benchmarks.operations.tools import MIB, event_of, publish_and_await, resident, seconds, spread
from benchmarks.system import System, eventually
from schemas import limits as stated

EVENTS = 100


def commands(data: Path, scratch: Path) -> Figures:
    system, catalog = System(scratch / "home"), data / "luma" / "catalog.jsonl"
    article = json.loads(catalog.read_text().splitlines()[0])
    photo = catalog.parent / article["images"][0]
    yield "`--help`", f"{statistics.median(seconds(system.attempt, '--help') for _ in range(9)):.2f} s"
    with system.running():
        first = seconds(system.run, "onboard", catalog, "--wait")
        again = statistics.median(seconds(system.run, "onboard", catalog, "--wait") for _ in range(3))
        yield (
            "`onboard luma --wait`; again, unchanged",
            f"{first:.1f} s; {again:.2f} s ({first / again:.1f}x)",
        )
        for command in (
            ["status"],
            ["similar", article["article_id"]],
            ["search", photo],
            ["dead-letters", "list"],
        ):
            yield f"`{command[0]}`", f"{seconds(system.run, *command):.1f} s"
        supervisor = psutil.Process(system.pids()["kafka"]).ppid()
        yield "Memory at rest after that, all processes", f"{resident(supervisor) / MIB:,.0f} MiB"
        yield "`down`", f"{seconds(system.run, 'down'):.1f} s"
        yield "Second `up --detach`", f"{seconds(system.run, 'up', '--detach'):.1f} s"
    for name, path in (("one photo", photo), ("luma", catalog)):
        yield (
            f"`embed`, {name}",
            f"{seconds(system.run, 'embed', path, '--out', scratch / 'out.parquet'):.1f} s",
        )


def latency(data: Path, scratch: Path) -> Figures:
    photos = write_distinct_photos(data, scratch / "photos", 3 * EVENTS)
    to_topic, to_index = [], []
    with (
        System(scratch / "home", allowed_photo_folders=str(scratch / "photos")).running() as system,
        closing(system.reader("embeddings.starter")) as reader,
    ):
        for number in range(EVENTS):
            event = event_of(photos[3 * number : 3 * number + 3])
            to_topic.append(seconds(publish_and_await, system, reader, event))
            look_up = partial(system.milvus.get, "articles", [event["article_id"]], ["article_id"])
            to_index.append(to_topic[-1] + seconds(eventually, look_up, 60, 0.01))
            time.sleep(0.4)  # idle again
    yield "Three full-size photos, publish to embedding topic", spread(to_topic)
    yield "The same, until it is in Milvus", spread(to_index)


def _past_the_limits(folder: Path) -> list[dict[str, Any] | bytes]:
    with (folder / "heavy.jpg").open("wb") as file:
        file.truncate(stated.PHOTO_BYTES + 1)
    wide = io.BytesIO()
    Image.new("1", (20_000, 20_000)).save(wide, "PNG")
    (folder / "wide.png").write_bytes(wide.getvalue())
    return [
        event_of([folder / "heavy.jpg"]),
        event_of([folder / "wide.png"]),
        event_of(["x"] * (stated.PHOTOS_PER_ARTICLE + 1)),
        event_of(["x"]) | {"title": "x" * stated.EVENT_BYTES},
        event_of(["x"]) | {"attributes": {"a": "x" * stated.ATTRIBUTE_BYTES}},
        b"[" * 100_000 + b"]" * 100_000,
    ]


def limits(data: Path, scratch: Path) -> Figures:
    good = write_distinct_photos(data, scratch / "photos", 6)
    refusals = []
    with (
        System(scratch / "home", allowed_photo_folders=str(scratch / "photos")).running() as system,
        closing(system.reader("embeddings.starter")) as embeddings,
        closing(system.reader("dead-letters")) as letters,
    ):
        pids = system.pids()
        for service in (psutil.Process(pids["router"]), psutil.Process(pids["intake"])):
            for process in (service, *service.children()):
                process.rlimit(psutil.RLIMIT_DATA, (1024 * MIB,) * 2)
        for event, photo in zip(_past_the_limits(scratch / "photos"), good, strict=True):
            start = time.perf_counter()
            system.publish(event)
            if letters.poll(30) is None:
                raise SystemExit("An input past a limit was not refused")
            refusals.append(time.perf_counter() - start)
            publish_and_await(system, embeddings, event_of([photo]))
        if system.pids() != pids:
            raise SystemExit("A service died")
    yield "Input past a limit, publish to dead letter, under a 1 GiB cap", f"at most {max(refusals):.2f} s"
