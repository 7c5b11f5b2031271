"""What the measurements share."""

import json
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from confluent_kafka import Consumer

from benchmarks.distinct import distinct_photos
from benchmarks.system import System

MIB = 2**20


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def spread(samples: Sequence[float]) -> str:
    median, p99 = np.percentile(samples, [50, 99], method="higher")
    return f"median {median:.2f} s, p99 {p99:.2f} s, of {len(samples)}"


def resident(pid: int) -> int:
    """Of a process and all that it started."""
    total = 0
    for process in [parent := psutil.Process(pid), *parent.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def catalogue_photos(data: Path, folder: Path, count: int) -> list[Path]:
    """Distinct files of 640 px, from `luma`."""
    folder.mkdir()
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path, photo in zip(
        paths, distinct_photos(sorted((data / "luma").rglob("*.jpg")), count), strict=True
    ):
        path.write_bytes(photo)
    return paths


def event_of(images: Iterable[object]) -> dict[str, Any]:
    return {"article_id": uuid.uuid4().hex, "images": list(map(str, images))}


def write_events(path: Path, events: Iterable[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def publish_and_await(system: System, reader: Consumer, event: dict[str, Any]) -> None:
    system.publish(event)
    while (message := reader.poll(120)) is not None:
        if message.key() == event["article_id"].encode():
            return
    raise SystemExit("An embedding did not arrive")
