"""Coming back after a kill, and staying the same size."""

import time
from pathlib import Path

import httpx

from benchmarks.faults.flow import Flow
from benchmarks.operations import Figures
from benchmarks.operations.tools import MIB, resident
from benchmarks.system import System, eventually
from fashiondna.services import SERVICES
from infra.embedded.children import problems
from infra.embedded.state import running_state
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.settings import Settings
from producers.sample_shop import draw_shop
from schemas.records import STARTER

EVENTS_PER_SECOND = 10
SOAK_MINUTES = 30


def _shop(scratch: Path) -> tuple[System, list[Path]]:
    folder = draw_shop(scratch / "shop").parent
    return System(scratch / "home", allowed_photo_folders=str(folder)), sorted(folder.rglob("*.jpg"))


def _recovery_seconds(system: System, kafka: Kafka, name: str) -> float:
    """Until it is healthy, and has committed what was waiting at that moment."""
    start = time.perf_counter()
    system.restart(name)
    state = running_state(kafka.settings)
    assert state
    eventually(lambda: not problems(name, state.children[name].port))
    parts = SERVICES.get(name) or {"kafka": SERVICES["worker"], "milvus": SERVICES["indexer"]}[name]
    for group in groups.all_groups([STARTER]):
        if group.service in parts and group.service != "checks":  # it gives way to the flow
            groups.wait_for(kafka, group, kafka.end_offsets(group.source), patience=60)
    return time.perf_counter() - start


def recovery(_data: Path, scratch: Path) -> Figures:
    system, photos = _shop(scratch)
    with system.running():
        kafka, flow = Kafka(Settings(home=system.home)), Flow(system, photos, "recovery")
        with flow.running(EVENTS_PER_SECOND):
            for name in [*SERVICES, "milvus", "kafka"]:
                time.sleep(1)
                yield (
                    f"Flowing again after kill -9 of `{name}`",
                    f"{_recovery_seconds(system, kafka, name):.1f} s",
                )
        yield "Differences from the model", str(flow.differences())


def soak(_data: Path, scratch: Path) -> Figures:
    """Updates, withdrawals and feedback for 2,000 articles, and two queries a second."""
    system, photos = _shop(scratch)
    with system.running(), httpx.Client(base_url=f"{system.addresses['web']}/api/", timeout=60) as web:
        flow, start = Flow(system, photos, "soak", catalogue=2000), time.monotonic()
        with flow.running(EVENTS_PER_SECOND):
            for minute in range(5, SOAK_MINUTES + 1, 5):
                while time.monotonic() < start + 60 * minute:
                    web.get(f"similar/soak-{flow.sent % 2000 // 2}")
                    web.post("search", files={"photos": photos[flow.sent % len(photos)].read_bytes()})
                    time.sleep(1)
                sizes = {name: resident(pid) // MIB for name, pid in system.pids().items()}
                yield f"MiB at minute {minute}", f"{sum(sizes.values()):,}: {sizes}"
        ended = time.perf_counter()
        system.settle()
        yield f"No lag after the last of {flow.sent:,} events", f"{time.perf_counter() - ended:.0f} s"
        yield "Differences from the model", str(flow.differences())
