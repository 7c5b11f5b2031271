"""One service process: its identity, its monitoring, and a stage for each model version it serves."""

import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import count

import structlog
from filelock import FileLock, Timeout

from infra.embedded.ports import claim_port
from infra.errors import UnavailableError
from infra.kafka.cluster import Kafka
from infra.kafka.loop import Stage, run_stage
from infra.kafka.reading import Tail
from infra.kafka.switch import FIRST, prepare_topics
from infra.monitoring import STARTING, Health, serve_monitoring
from infra.settings import Settings
from schemas import topics
from schemas.records import ModelSwitch

log = structlog.get_logger()


@contextmanager
def replica_name(settings: Settings, service: str) -> Iterator[str]:
    """A name that no running replica has, and that a restart in the same home gets again."""
    for slot in count():
        path = settings.folder("run") / f"{service}.{slot}.replica"
        lock = FileLock(f"{path}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        if not path.exists() or not path.read_text():
            path.write_text(uuid.uuid4().hex[:12])
        try:
            yield path.read_text()
        finally:
            lock.release()
        return


@dataclass
class Context:
    """What a stage is built from. `switch` is kept current."""

    settings: Settings
    kafka: Kafka
    switch: ModelSwitch = field(default_factory=lambda: FIRST)


class Service:
    """`build` takes a Context and, for a service with a stage per model version, the version."""

    def __init__(self, settings: Settings, name: str, build: Callable[..., Stage], per_version: bool) -> None:
        self._settings, self._name, self._build, self._per_version = settings, name, build, per_version
        self._kafka = Kafka(settings)
        self._context = Context(settings, self._kafka)
        self._health = Health()
        self._stages: dict[str | None, tuple[threading.Event, Future[None]]] = {}

    def run(self, stop: threading.Event) -> None:
        settings = self._settings
        with ExitStack() as stack:
            self._replica = stack.enter_context(replica_name(settings, self._name))
            port = stack.enter_context(claim_port(settings.metrics_port, host=settings.metrics_host))
            serve_monitoring(settings.metrics_host, port, self._health)
            log.info("started", service=self._name, metrics=f"http://{settings.metrics_host}:{port}/metrics")
            self._pool = stack.enter_context(ThreadPoolExecutor(64))
            stack.callback(self._stop_stages)
            while not stop.is_set():
                try:
                    with self._kafka.reachable():
                        self._follow_switch(stop)
                except UnavailableError as error:
                    log.warning("waiting for a dependency", cause=str(error))
                    self._health.report("models", str(error))
                    stop.wait(1)

    def _follow_switch(self, stop: threading.Event) -> None:
        prepare_topics(self._kafka)
        with closing(Tail(self._kafka, [topics.MODELS])) as changes:
            # Read again once the tail is open, so that no change falls between the two.
            self._serve(prepare_topics(self._kafka))
            self._health.forget("models")
            while not stop.is_set():
                if list(changes.poll(0.2)):
                    self._serve(prepare_topics(self._kafka))
                for _, running in self._stages.values():
                    if running.done():
                        running.result()  # a stage's own fault ends the process

    def _serve(self, switch: ModelSwitch) -> None:
        self._context.switch = switch
        wanted: set[str | None] = set(switch.running) if self._per_version else {None}
        for version in self._stages.keys() - wanted:
            stop, running = self._stages.pop(version)
            stop.set()
            running.result()
        for version in wanted - self._stages.keys():
            stop = threading.Event()
            self._stages[version] = stop, self._pool.submit(self._run_stage, version, stop)

    def _run_stage(self, version: str | None, stop: threading.Event) -> None:
        building = f"building {version}"
        self._health.report(building, STARTING)
        # Built before it joins its group, since an engine can take minutes.
        stage = self._build(self._context, version) if version else self._build(self._context)
        self._health.report(stage.group.name, STARTING)
        self._health.forget(building)
        run_stage(self._kafka, stage, self._replica, self._health, stop)

    def _stop_stages(self) -> None:
        for stop, _ in self._stages.values():
            stop.set()
