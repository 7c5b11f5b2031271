import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress

import psutil
import pytest

from benchmarks.system import System, eventually
from tests.support import assert_stores_agree


def processes_of(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("FASHIONDNA_HOME") == str(home):
                found.append(process.cmdline())
    return found


def test_demo_then_a_killed_supervisor_then_a_restored_backup_on_other_ports_then_ctrl_c(system, tmp_path):
    """Beside another running home, and from a folder with a `schemas` package of its own."""
    (tmp_path / "schemas").mkdir()
    (tmp_path / "schemas" / "__init__.py").write_text("raise SystemExit('shadowed')")
    ours = System(tmp_path / "home")
    with ExitStack() as stack:
        stack.callback(ours.attempt, "down")
        shown = json.loads(
            ours.spawn("demo", "--json", cwd=tmp_path, stdout=subprocess.PIPE).communicate()[0]
        )
        assert shown["articles"] == 48
        assert [len(hits) for hits in shown["similar"].values()] == [4, 4, 4]
        first = ours.run("up", "--detach")
        assert first["kafka"] != system.addresses["kafka"]
        assert "already running" in ours.attempt("up").stderr

        psutil.Process(ours.pids()["kafka"]).parent().kill()
        assert ours.run("down") == {"stopped": True}
        assert processes_of(ours.home) == []

        for backed_up in ("kafka", "store", "lake"):
            shutil.copytree(ours.home / backed_up, tmp_path / "restored" / backed_up)
        shutil.rmtree(ours.home)
        ours = System(tmp_path / "restored")
        stack.callback(ours.attempt, "down")
        stack.enter_context(socket.create_server(("127.0.0.1", int(first["kafka"].rpartition(":")[2]))))
        foreground = ours.spawn("up", stderr=subprocess.PIPE, start_new_session=True)
        assert any("is ready" in line for line in foreground.stderr)
        ours.addresses = ours.settle()
        assert ours.addresses["kafka"] != first["kafka"]
        assert len(assert_stores_agree(ours)) == 48
        assert ours.run("verify")["ok"]
        os.killpg(foreground.pid, signal.SIGINT)
        assert foreground.wait(60) == 0
        eventually(lambda: not processes_of(ours.home), 5)


@pytest.mark.slow
def test_up_names_the_cause_when_a_service_cannot_start_and_leaves_nothing(tmp_path):
    result = System(tmp_path, engine="steam").attempt("up", "--detach")
    assert result.returncode == 1
    assert " cannot start" in result.stderr.splitlines()[-1]
    assert "steam" in result.stderr.splitlines()[-1]
    assert processes_of(tmp_path) == []
