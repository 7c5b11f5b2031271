"""What the supervisor has running, in a file that other commands read."""

from typing import Literal, Self

import psutil
from pydantic import BaseModel

from infra.errors import FashionDNAError
from infra.settings import ENV_PREFIX, Settings

NOT_RUNNING = "FashionDNA is not running here: start it with `fashiondna up`"


class ProcessId(BaseModel):
    """A pid with its start, since pids are used again. The start counts from boot: clocks get set."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(pid=pid, started=psutil.Process(pid).create_time() - psutil.boot_time())

    def find(self) -> psutil.Process | None:
        try:
            process = psutil.Process(self.pid)
            same = abs(self.of(self.pid).started - self.started) < 1.5
            return process if same and process.status() != psutil.STATUS_ZOMBIE else None
        except psutil.Error:
            return None


class ChildState(BaseModel):
    process: ProcessId
    port: int
    restarts: int


class RunState(BaseModel):
    supervisor: ProcessId
    kafka: str
    milvus: str
    web: str = ""
    ready: bool = False
    children: dict[str, ChildState] = {}

    def save(self, settings: Settings) -> None:
        draft = settings.folder("run") / "state.draft"
        draft.write_text(self.model_dump_json())
        draft.replace(draft.with_suffix(".json"))


def last_state(settings: Settings) -> RunState | None:
    """Also one that a killed supervisor left behind."""
    try:
        return RunState.model_validate_json((settings.home / "run" / "state.json").read_bytes())
    except (FileNotFoundError, ValueError):  # a power cut can leave it empty
        return None


def running_state(settings: Settings) -> RunState | None:
    state = last_state(settings)
    return state if state and state.supervisor.find() else None


def clear_state(settings: Settings) -> None:
    (settings.home / "run" / "state.json").unlink(missing_ok=True)


def web_address(settings: Settings) -> str | None:
    return (settings.web or getattr(running_state(settings), "web", "")).rstrip("/") or None


def server_address(settings: Settings, server: Literal["kafka", "milvus"]) -> str:
    address: str | None = getattr(settings, server) or getattr(running_state(settings), server, None)
    if not address:
        raise FashionDNAError(f"{NOT_RUNNING}, or set {ENV_PREFIX}{server.upper()}")
    return address
