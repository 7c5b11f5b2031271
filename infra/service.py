"""One service process: its identity, its monitoring, and a thread for each of its parts."""

import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pkgutil import resolve_name

import structlog
from filelock import FileLock, Timeout

from infra.embedded.ports import claim_port
from infra.errors import UnavailableError, one_line
from infra.kafka.cluster import Kafka
from infra.kafka.groups import group_name
from infra.kafka.loop import Stage, run_stage
from infra.kafka.reading import Tail
from infra.kafka.switch import FIRST, prepare_topics
from infra.monitoring import LAG, OLDEST_WAITING, STARTING, Health, serve_monitoring
from infra.parts import Part
from infra.settings import Settings
from schemas import topics
from schemas.records import ModelSwitch

RETRY_SECONDS = 10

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
    health: Health = field(default_factory=Health)
    replica: str = ""  # names this process, and stays the same on a restart


class Task(ABC):
    """A part that has a loop of its own. It reports to `Context.health`, under its name, at least once a minute."""

    @abstractmethod
    def run(self, stop: threading.Event) -> None:
        """Until `stop`. After an UnavailableError it is built and run again."""


class Service:
    def __init__(self, settings: Settings, name: str, parts: Mapping[str, Part]) -> None:
        self._settings, self._name, self._parts = settings, name, parts
        self._builders = {name: resolve_name(part.builder) for name, part in parts.items()}
        self._kafka = Kafka(settings)
        self._context = Context(settings, self._kafka)
        self._health = self._context.health
        self._stages: dict[tuple[str, str | None], tuple[threading.Event, Future[None]]] = {}

    def run(self, stop: threading.Event) -> None:
        settings = self._settings
        with ExitStack() as stack:
            self._context.replica = stack.enter_context(replica_name(settings, self._name))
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
                    self._health.report_outage("models", error)
                    stop.wait(1)

    def _follow_switch(self, stop: threading.Event) -> None:
        self._kafka.ensure_topics(topics.UNVERSIONED)
        with closing(Tail(self._kafka, [topics.MODELS])) as changes:
            self._context.switch = prepare_topics(self._kafka)  # after the tail opens, so no change is missed
            self._kafka.check_topics(
                [*topics.UNVERSIONED, *map(topics.embeddings, self._context.switch.running)]
            )
            self._health.forget("models")
            while not stop.is_set():
                self._start_and_stop_stages()
                if list(changes.poll(0.2)):
                    self._context.switch = prepare_topics(self._kafka)

    def _start_and_stop_stages(self) -> None:
        wanted = {
            (name, version)
            for name, part in self._parts.items()
            for version in (self._context.switch.running if part.per_version else [None])
        }
        for key, (stop, running) in list(self._stages.items()):
            if key not in wanted:
                stop.set()
            if running.done():
                del self._stages[key]
                running.result()  # a fault of our own ends the process
        for key in wanted - self._stages.keys():
            stop = threading.Event()
            self._stages[key] = stop, self._pool.submit(self._run_stage, *key, stop)

    def _run_stage(self, part: str, version: str | None, stop: threading.Event) -> None:
        name, build = group_name(part, version), self._builders[part]
        self._health.report(name, STARTING)
        try:
            # Built before it joins its group, since an engine can take minutes.
            stage: Stage | Task = build(self._context, version) if version else build(self._context)
            if isinstance(stage, Stage):
                run_stage(self._kafka, stage, self._context.replica, self._health, stop)
            else:
                with self._kafka.reachable():
                    stage.run(stop)
        except Exception as error:
            # A broken candidate must not take the live version down with it.
            if version in (None, self._context.switch.live) and not isinstance(error, UnavailableError):
                raise
            log.exception("a stage failed, and will be tried again", stage=name)
            self._health.report(name, f"{name}: {one_line(error)}")
            stop.wait(RETRY_SECONDS)
        if stop.is_set():
            self._health.forget(name)
            for gauge in (LAG, OLDEST_WAITING):  # or a retired version's last figures would stay
                gauge.labels(name).set(0)

    def _stop_stages(self) -> None:
        for stop, _ in self._stages.values():
            stop.set()
