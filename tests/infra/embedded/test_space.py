import sys
from types import SimpleNamespace

import pytest

from benchmarks.system import eventually
from infra.embedded import space
from infra.embedded.state import ProcessId, RunState
from infra.embedded.supervisor import Supervisor
from infra.errors import FashionDNAError


def test_a_server_is_killed_before_its_disk_is_full_and_starts_again_only_with_room(settings, monkeypatch):
    disk = SimpleNamespace(free=10 * space.MIB)
    monkeypatch.setattr(space.shutil, "disk_usage", lambda _: disk)
    supervisor, server = (
        Supervisor(settings, "unused", {}),
        [sys.executable, "-c", "import time; time.sleep(60)"],
    )
    supervisor._state = RunState(supervisor=ProcessId.of(1), kafka="", milvus="", ready=True)

    def alive(free_mib):
        disk.free = free_mib * space.MIB
        supervisor._restart_the_dead()
        return supervisor._state.children["kafka"].process.find()

    with pytest.raises(FashionDNAError, match="kafka cannot start: only 10 MiB are free"):
        supervisor._add("kafka", server, 0)
    disk.free = space.START_FROM
    supervisor._add("kafka", server, 0)
    assert alive(200)
    eventually(lambda: not alive(100))
    with pytest.raises(TimeoutError):
        eventually(lambda: alive(200), 1)
    eventually(lambda: alive(300)).kill()
