"""Runs the servers and services of one home, and restarts any that dies."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress

import structlog
from filelock import FileLock, Timeout

from infra.embedded import children as processes
from infra.embedded.broker import prepare_broker
from infra.embedded.children import PYTHON, Child
from infra.embedded.ports import LOOPBACK, claim_port, http_address
from infra.embedded.space import lack_of_space
from infra.embedded.state import ProcessId, RunState, clear_state, last_state, running_state
from infra.errors import FashionDNAError
from infra.logs import rotate_logs
from infra.monitoring import STARTING
from infra.settings import ENV_PREFIX, Settings

KAFKA_PORT, CONTROLLER_PORT, MILVUS_PORT = 9092, 9093, 19530
STARTUP_DEATHS = 2
ROTATION_SECONDS = 10
# An outside server that keeps refusing us has a wrong setting. Our own may only be slow.
STARTUP_TROUBLE_SECONDS, EMBEDDED_TROUBLE_SECONDS = 45, 180

log = structlog.get_logger()


class Supervisor:
    """`application` is the module whose `run NAME` command starts each of `services`, a name to its niceness."""

    def __init__(self, settings: Settings, application: str, services: Mapping[str, int]) -> None:
        self._settings, self._application, self._services = settings, application, services
        self._children: list[Child] = []
        self._troubled_since: dict[str, float] = {}
        self._unrecorded = False
        self._short_of_space: set[str] = set()

    def run(self, stop: threading.Event, on_ready: Callable[[], None]) -> None:
        settings = self._settings
        with ExitStack() as self._held:
            try:
                self._held.enter_context(FileLock(settings.folder("run") / "supervisor.lock", blocking=False))
            except Timeout:
                raise FashionDNAError(f"FashionDNA is already running in {settings.home}") from None
            if orphaned := last_state(settings):
                processes.stop_children(orphaned.children)
            self._held.callback(clear_state, settings)
            self._state = RunState(supervisor=ProcessId.of(os.getpid()), kafka="", milvus="")
            self._state.save(settings)
            self._held.callback(lambda: processes.stop_children(self._state.children))
            self._start_servers()
            self._start_services()
            rotated = 0.0
            while not stop.wait(0.1):
                self._restart_the_dead()
                if self._unrecorded:
                    self._record_state()
                if time.monotonic() - rotated > ROTATION_SECONDS:
                    rotated = time.monotonic()
                    rotate_logs(settings.folder("logs"))
                if not self._state.ready and self._all_healthy():
                    self._state.ready = True
                    self._state.save(settings)
                    on_ready()
            log.info("stopping")

    def _port(self, preferred: int, host: str = LOOPBACK) -> int:
        return self._held.enter_context(claim_port(preferred, self._settings.cache / "ports", host))

    def _start_servers(self) -> None:
        settings, state = self._settings, self._state
        state.kafka, state.milvus = settings.kafka or "", settings.milvus or ""
        if not settings.milvus:
            port = self._port(MILVUS_PORT)
            state.milvus = f"http://{LOOPBACK}:{port}"
            folder = str(settings.folder("milvus"))
            self._add("milvus", [*PYTHON, "infra.embedded.milvus_lite", folder, str(port)], port)
        if not settings.kafka:
            port = self._port(KAFKA_PORT)
            state.kafka = f"{LOOPBACK}:{port}"
            broker = prepare_broker(settings, port, self._port(CONTROLLER_PORT))
            self._add("kafka", [*PYTHON, "infra.embedded.broker_start", *broker], port)

    def _start_services(self) -> None:
        web_port = self._port(self._settings.web_port, self._settings.web_host)
        self._state.web = http_address(self._settings.web_host, web_port)
        for number, name in enumerate(self._services):
            port = self._port(self._settings.metrics_port + number if self._settings.metrics_port else 0)
            self._add(name, [*PYTHON, self._application, "run", name], port, WEB_PORT=web_port)

    def _add(self, name: str, command: list[str], port: int, **chosen: object) -> None:
        settings = self._settings
        chosen |= {"HOME": settings.home, "METRICS_PORT": port}
        env = {f"{ENV_PREFIX}{setting}": str(value) for setting, value in chosen.items()}
        if name in processes.SERVERS and (cause := lack_of_space(settings.folder(name), is_running=False)):
            raise FashionDNAError(f"{name} cannot start: {cause}")
        cwd = settings.folder(name) if name == "kafka" else None
        log_file = settings.folder("logs") / f"{name}.log"
        child = Child(name, command, port, log_file, env, cwd, self._services.get(name, 0))
        self._children.append(child)
        self._start(child)

    def _start(self, child: Child) -> None:
        self._state.children[child.name] = child.start()
        self._record_state()

    def _record_state(self) -> None:
        """A full disk must not take the supervisor down too, so this is tried again until it works."""
        self._unrecorded = True
        with suppress(OSError):
            self._state.save(self._settings)
            self._unrecorded = False

    def _restart_the_dead(self) -> None:
        for child in self._children:
            if not self._is_held_back(child) and child.wants_restart():
                if not self._state.ready and child.restarts >= STARTUP_DEATHS:
                    cause = processes.last_line(child.log)
                    raise FashionDNAError(f"{child.name} cannot start: {cause} (see {child.log})")
                log.warning("restarting", service=child.name, log=str(child.log))
                self._start(child)

    def _is_held_back(self, child: Child) -> bool:
        """Kills a server whose disk is nearly full, and keeps it down until there is room."""
        if child.name not in processes.SERVERS:
            return False
        is_running = child.name not in self._short_of_space
        with suppress(OSError):  # someone may have deleted the home
            if not (cause := lack_of_space(self._settings.home / child.name, is_running)):
                self._short_of_space.discard(child.name)
            elif is_running:
                child.kill()
                self._short_of_space.add(child.name)
                log.error("stopped until there is room", service=child.name, cause=cause)
        return child.name in self._short_of_space

    def _all_healthy(self) -> bool:
        """Raises where a service keeps naming a problem, such as a wrong address or password."""
        settings, healthy = self._settings, True
        is_ours = not (settings.kafka or settings.milvus or settings.lake or settings.store)
        for child in self._children:
            found = processes.problems(child.name, child.port)
            healthy &= not found
            if trouble := [problem for problem in found if problem != STARTING]:
                since = self._troubled_since.setdefault(child.name, time.monotonic())
                if time.monotonic() - since > (
                    EMBEDDED_TROUBLE_SECONDS if is_ours else STARTUP_TROUBLE_SECONDS
                ):
                    raise FashionDNAError(f"{child.name} cannot start: {trouble[0]}")
            elif not found:
                self._troubled_since.pop(child.name, None)
        return healthy


def start_detached(settings: Settings, application: str) -> None:
    """Starts `application up` in the background unless it runs already, and returns when it is ready."""
    log_file = settings.folder("logs") / "supervisor.log"
    ours = None
    if not running_state(settings):
        with log_file.open("ab") as output:
            ours = subprocess.Popen(
                [*PYTHON, application, "up"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**os.environ, f"{ENV_PREFIX}HOME": str(settings.home)},
                start_new_session=True,
            )
    try:
        while not ((state := running_state(settings)) and state.ready):
            if not state and (ours is None or ours.poll() is not None):
                raise FashionDNAError(processes.last_line(log_file))
            time.sleep(0.1)
    except KeyboardInterrupt:
        if ours:
            ours.terminate()
            ours.wait()
        raise


def shut_down(settings: Settings) -> bool:
    """Whether anything was running. Also ends what a killed supervisor left."""
    state = last_state(settings)
    if state is None:
        return False
    if supervisor := state.supervisor.find():
        supervisor.terminate()
        processes.wait_until_gone([state.supervisor], 40)
        if state.supervisor.find():
            supervisor.kill()
    processes.stop_children((last_state(settings) or state).children)
    clear_state(settings)
    return True
