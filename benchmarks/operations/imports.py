"""`onboard` on slow hosts, and beside live events."""

import asyncio
import subprocess
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

from aiohttp import web

from benchmarks.operations import Figures
from benchmarks.operations.tools import (
    MIB,
    catalogue_photos,
    event_of,
    publish_and_await,
    resident,
    seconds,
    spread,
    write_events,
)
from benchmarks.system import System
from infra.background import EventLoopThread

ARTICLES = 500
BULK, LIVE_EVENTS, WORKED_THROUGH = 20_000, 100, 6000


async def _serve(folder: Path, delay: float) -> str:
    async def photo(request: web.Request) -> web.Response:
        await asyncio.sleep(delay)
        return web.Response(body=(folder / request.match_info["name"]).read_bytes())

    app = web.Application()
    app.router.add_get("/{name}", photo)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    return f"http://127.0.0.1:{runner.addresses[0][1]}"


def hosts(data: Path, scratch: Path) -> Figures:
    photos, loop = catalogue_photos(data, scratch / "photos", 2 * ARTICLES), EventLoopThread()
    slow, hanging = (loop.submit(_serve(scratch / "photos", delay)).result() for delay in (0.3, 3600))
    on_disk = [event_of([photo]) for photo in photos[::2]]
    on_hosts = [event_of([f"{host}/{photo.name}"]) for photo in photos[1::2] for host in (hanging, slow)]
    rates = []
    with (
        System(scratch / "home", allowed_photo_hosts="127.0.0.1").running() as system,
        closing(system.reader("embeddings.starter")) as reader,
    ):
        for events in (on_disk, on_hosts):
            start = time.perf_counter()
            catalog = write_events(scratch / "catalog.jsonl", events)
            importing = system.spawn("onboard", catalog, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            if not all(reader.poll(120) is not None for _ in range(ARTICLES)):
                raise SystemExit("An embedding did not arrive")
            rates.append(ARTICLES / (time.perf_counter() - start))
            importing.terminate()
            importing.wait()
    yield "`onboard` from disk", f"{rates[0]:.1f} photos/s"
    yield (
        "From a host that takes 300 ms, every other row on a host that hangs",
        f"{rates[1]:.1f} photos/s ({rates[1] / rates[0]:.0%})",
    )


def bulk(data: Path, scratch: Path) -> Figures:
    """The import is ended once the live events are through. Its photos repeat only past the worker's memory."""
    photos = catalogue_photos(data, scratch / "photos", WORKED_THROUGH + 3 * LIVE_EVENTS)
    events = [event_of([photo]) for photo, _ in zip(cycle(photos[:WORKED_THROUGH]), range(BULK))]
    live, waits, peak = photos[WORKED_THROUGH:], [], 0
    with (
        System(scratch / "home", allowed_photo_folders=str(scratch / "photos")).running() as system,
        closing(system.reader("embeddings.starter")) as reader,
    ):
        catalog = write_events(scratch / "catalog.jsonl", events)
        importing = system.spawn("onboard", catalog, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(3)
        for number in range(LIVE_EVENTS):
            waits.append(
                seconds(publish_and_await, system, reader, event_of(live[3 * number : 3 * number + 3]))
            )
        if importing.poll() is not None:
            raise SystemExit("The import ended before the live events did")
        importing.terminate()
        importing.wait()
        yield f"A live three-photo event during an import of {BULK:,} articles", spread(waits)

        system.publish(*(event_of(event["images"]) for event in events))
        for _ in range(90):
            peak = max(peak, resident(system.pids()["worker"]))
            time.sleep(1)
        (backlog,) = [each["lag"] for each in system.run("status")["services"] if each["name"] == "worker"]
        yield f"The worker's peak memory, with {backlog:,} articles waiting for it", f"{peak / MIB:.0f} MiB"
