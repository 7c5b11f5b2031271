from contextlib import contextmanager

import psutil
import pytest
from pymilvus import MilvusClient, MilvusException

from benchmarks.system import eventually
from infra.embedded.children import PYTHON, is_listening, kill_group
from infra.embedded.milvus_lite import recover
from infra.embedded.ports import LOOPBACK, claim_port


@pytest.mark.parametrize(
    ("marker", "left"),
    [(None, ["rows.parquet", "vectors.idx"]), (psutil.boot_time(), ["rows.parquet"]), (1.0, [])],
    ids=["clean stop", "killed", "power cut"],
)
def test_what_is_trusted_after_a_stop(tmp_path, marker, left):
    (data := tmp_path / "data").mkdir()
    for name in ("rows.parquet", "vectors.idx"):
        (data / name).touch()
    if marker:
        (tmp_path / "running").write_text(str(marker))
    recover(data, tmp_path / "running")
    assert sorted(path.name for path in data.glob("*")) == left


@contextmanager
def lite(folder):
    with (
        claim_port(0, folder) as port,
        psutil.Popen([*PYTHON, "infra.embedded.milvus_lite", folder, str(port)], process_group=0) as server,
    ):
        try:
            eventually(lambda: is_listening(port))
            yield server, MilvusClient(f"http://{LOOPBACK}:{port}", dedicated=True)
        finally:
            kill_group(server.pid)


def rows(start, stop):
    return [{"id": number, "vector": [1.0] * 128} for number in range(start, stop)]


@pytest.mark.skipif(not psutil.LINUX, reason="limits another process's files")
def test_a_torn_write_ends_the_server_and_costs_no_acknowledged_row(tmp_path):
    with lite(tmp_path) as (server, client):
        client.create_collection("rows", 128)
        client.upsert("rows", rows(0, 10))
        server.rlimit(psutil.RLIMIT_FSIZE, (100_000, psutil.RLIM_INFINITY))
        with pytest.raises(MilvusException):
            client.upsert("rows", rows(100, 500), timeout=2)
        assert server.wait(10) == 1
    with lite(tmp_path) as (_, client):
        client.upsert("rows", rows(10, 20))
    with lite(tmp_path) as (_, client):
        client.load_collection("rows")
        assert sorted(row["id"] for row in client.query("rows", "id >= 0")) == list(range(20))
