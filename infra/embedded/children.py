"""The processes that the supervisor keeps alive."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from infra.embedded.ports import LOOPBACK
from infra.embedded.state import ChildState, ProcessId
from infra.monitoring import STARTING

# -P keeps a `schemas/` folder in the user's working directory from shadowing ours.
PYTHON = [sys.executable, "-P", "-m"]
SERVERS = ("kafka", "milvus")
STEADY_SECONDS = 10


@dataclass
class Child:
    name: str
    command: list[str]
    port: int
    log: Path
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    niceness: int = 0
    restarts: int = 0

    def __post_init__(self) -> None:
        self._quick_deaths = 0
        self._restart_at: float | None = None

    def start(self) -> ChildState:
        with self.log.open("ab") as log:
            # A group of its own: Ctrl-C reaches only the supervisor, which stops things in order.
            self._process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **self.env},
                cwd=self.cwd,
                process_group=0,
            )
        if self.niceness:
            with suppress(ProcessLookupError):
                os.setpriority(os.PRIO_PGRP, self._process.pid, os.nice(0) + self.niceness)
        self._started, self._restart_at = time.monotonic(), None
        return ChildState(process=ProcessId.of(self._process.pid), port=self.port, restarts=self.restarts)

    def kill(self) -> None:
        if self._process.poll() is None:
            kill_group(self._process.pid)

    def wants_restart(self) -> bool:
        """At once after one death, and more slowly while it keeps dying."""
        if self._process.poll() is None:
            return False
        now = time.monotonic()
        if self._restart_at is None:
            kill_group(self._process.pid)
            self._quick_deaths = self._quick_deaths + 1 if now - self._started < STEADY_SECONDS else 0
            self._restart_at = now + min(0.5 * self._quick_deaths, 5)
            self.restarts += 1
        return now >= self._restart_at


def is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=2):
        return True
    return False


def problems(name: str, port: int) -> list[str]:
    """Empty for a healthy child."""
    if name in SERVERS:
        return [] if is_listening(port) else [STARTING]
    try:
        with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=2)) as connection:
            connection.request("GET", "/health")
            return list(json.load(connection.getresponse())["problems"])
    except (OSError, http.client.HTTPException):
        return [STARTING]


def last_line(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 4096, 0))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return lines[-1].removeprefix("error: ") if lines else "it wrote nothing"


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def wait_until_gone(processes: list[ProcessId], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(process.find() for process in processes) and time.monotonic() < deadline:
        time.sleep(0.05)


def terminate(processes: Iterable[ProcessId], grace: float) -> None:
    """Asks first, then kills each with whatever it started."""
    alive = [process for process in processes if process.find()]
    for process in alive:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGTERM)
    wait_until_gone(alive, grace)
    for process in alive:
        kill_group(process.pid)
    wait_until_gone(alive, 5)


def stop_children(children: Mapping[str, ChildState]) -> None:
    """Services first: they are safe to kill, and need the servers to end well."""
    terminate((child.process for name, child in children.items() if name not in SERVERS), grace=4)
    terminate((child.process for name, child in children.items() if name in SERVERS), grace=20)
