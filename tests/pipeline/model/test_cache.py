import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from infra.errors import FashionDNAError
from pipeline.model.cache import build_once, run_in_child
from pipeline.model.hub import published_weights


def fill(folder):
    (folder / "inner").mkdir()
    (folder / "inner" / "made").write_text("whole")


def contents(cache):
    return {str(path.relative_to(cache)): path.read_text() for path in cache.glob("*/**/*") if path.is_file()}


def test_racing_builders_build_once(tmp_path):
    builds = []

    def build(_):
        return build_once(tmp_path / "thing", lambda folder: builds.append(fill(folder)))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(build, range(4))) == {tmp_path / "thing"}
    assert (len(builds), contents(tmp_path)) == (1, {"thing/inner/made": "whole"})


def test_a_failed_build_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError):
        build_once(tmp_path / "thing", lambda folder: fill(folder) or 1 / 0)
    assert contents(tmp_path) == {}


def test_a_killed_build_is_done_again_and_cleared_away(tmp_path):
    program = """
import os, pathlib, sys
from pipeline.model.cache import build_once
build_once(pathlib.Path(sys.argv[1]), lambda folder: ((folder / "half").touch(), os.kill(os.getpid(), 9)))
"""
    assert subprocess.run([sys.executable, "-c", program, tmp_path / "thing"]).returncode == -signal.SIGKILL
    build_once(tmp_path / "thing", fill)
    assert contents(tmp_path) == {"thing/inner/made": "whole"}


@pytest.mark.parametrize("damage", [lambda path: os.truncate(path, 2), os.remove])
def test_a_folder_with_a_short_or_missing_file_is_built_again(tmp_path, damage):
    damage(build_once(tmp_path / "thing", fill) / "inner" / "made")
    build_once(tmp_path / "thing", fill)
    assert contents(tmp_path) == {"thing/inner/made": "whole"}


def test_a_failed_child_is_reported_in_one_line(tmp_path):
    (tmp_path / "bad.json").write_text("{")
    with pytest.raises(FashionDNAError, match=r"^Cannot parse it: Expecting property name[^\n]*$"):
        run_in_child("parse it", "json.tool", tmp_path / "bad.json")


def test_a_broken_download_is_resumed_and_a_short_file_is_fetched_again(tmp_path, host, monkeypatch):
    """The real client, with a stand-in for the hub."""
    weights, revision, starts = save({"ones": np.ones(999, np.float32)}), "1" * 40, []

    def hub(request):
        start = int(request.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        request.send_response(206 if start else 200)
        headers = {"Content-Length": len(weights) - start, "ETag": "blob", "X-Repo-Commit": revision}
        for name, value in headers.items():
            request.send_header(name, value)
        request.end_headers()
        if request.command == "GET":
            starts.append(start)
            request.wfile.write(weights[start:])

    host.serve("/weights", hub)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", f"http://127.0.0.1:{host.port}/weights")
    monkeypatch.setattr("http.server.BaseHTTPRequestHandler.do_HEAD", hub, raising=False)
    blobs = tmp_path / "models--some--net" / "blobs"
    blobs.mkdir(parents=True)
    (blobs / "blob.incomplete").write_bytes(weights[:500])
    assert published_weights("some/net", revision)["ones"].sum() == 999
    os.truncate(blobs / "blob", 500)
    assert published_weights("some/net", revision)["ones"].sum() == 999
    assert starts == [500, 0]
