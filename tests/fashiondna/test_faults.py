import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from benchmarks.faults.faults import Faults, publish_second_model
from benchmarks.faults.flow import Flow
from benchmarks.system import System, eventually
from tests.support import assert_stores_agree, embedded, times_embedded

SEED = 35  # its replica is added before it is removed


@pytest.fixture(scope="module")
def system(tmp_path_factory, drawn_shop):
    home = tmp_path_factory.mktemp("faults")
    with System(home, allowed_photo_folders=str(drawn_shop.parent)).running() as running:
        yield running


@contextmanager
def flowing(system, photos, name):
    """Checks every store against the flow afterwards."""
    flow = Flow(system, photos[:30], name)
    with flow.running(per_second=12):
        eventually(lambda: flow.sent > 20)
        yield flow
    assert flow.differences() == []


def wait_until_flowing(system, flow):
    known = set(flow.titles)

    def arrived():
        try:
            stores = system.in_index(), system.in_lake()
        except Exception:  # Milvus may be the one that is down
            return False
        return all((set(flow.titles) - known) & {row["article_id"] for row in rows} for rows in stores)

    eventually(arrived, every=0.5)


def test_kill_9_of_each_in_mid_stream_loses_and_doubles_nothing(system, photos):
    with flowing(system, photos, "killed") as flow:
        for victim in ("router", "intake", "worker", "indexer", "lake", "milvus", "kafka"):
            system.restart(victim)
            wait_until_flowing(system, flow)
    assert_stores_agree(system)


def test_an_indexer_that_commits_before_writing_is_caught_and_repaired(system, photos):
    flow, command = Flow(system, photos[:30], "planted"), [sys.executable, "-m", "benchmarks.faults.planted"]
    with subprocess.Popen(command, env=system.env, stdout=subprocess.PIPE) as planted:
        try:
            with flow.running(per_second=25):
                next(filter(int, planted.stdout))
            system.settle()
            # It must die at rest, holding articles that no later event writes again or withdraws.
            for _ in range(20):
                flow.step("new")
            eventually(lambda: f"planted-{flow.sent - 1}" in system.in_topic())
            system.settle()
        finally:
            planted.kill()
    assert "the index of starter lacks" in "".join(flow.differences())
    assert system.attempt("verify").returncode == 1
    system.run("verify", "--repair")
    assert flow.differences() == []


@pytest.mark.slow
def test_onboard_waits_through_a_killed_broker(system, drawn_shop):
    before = len(system.in_topic())
    importing = system.spawn("onboard", drawn_shop, "--wait", "--json", stdout=subprocess.PIPE)
    eventually(lambda: len(system.in_topic()) > before)
    os.kill(system.pids()["kafka"], signal.SIGKILL)
    report = json.loads(importing.communicate()[0])
    assert (report["embedded"] + report["unchanged"], len(assert_stores_agree(system))) == (48, before + 48)


@pytest.mark.slow
def test_frozen_services_that_wake_after_their_replicas_took_over_do_no_harm(system, photos):
    services = ("router", "intake", "worker", "indexer", "lake")
    replicas = [system.spawn("run", name, stderr=subprocess.DEVNULL) for name in services]
    frozen = [system.pids()[name] for name in services]
    try:
        with flowing(system, photos, "frozen") as flow:
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
            time.sleep(1)
            wait_until_flowing(system, flow)
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
            time.sleep(3)
            wait_until_flowing(system, flow)
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)
        for replica in replicas:
            replica.terminate()
    assert [replica.wait(60) for replica in replicas] == [0] * len(services)


def test_an_unwritable_store_is_waited_for_and_blames_no_event(system, photos):
    store = system.home / "store"
    store.rename(system.home / "aside")
    store.write_text("a file, where the folder was")
    system.publish({"article_id": "patient", "images": [str(photos[40])]})
    eventually(lambda: "object store" in (system.home / "logs" / "intake.log").read_text())
    store.unlink()
    (system.home / "aside").rename(store)
    embedded(system, "patient")
    assert not [message for message in system.log("dead-letters") if b"patient" in message.value()]


@pytest.mark.slow
def test_a_deleted_collection_and_table_are_filled_again_without_embedding(system, photos):
    system.publish({"article_id": "refilled", "images": [str(photos[0])]})
    count, times = system.settle()["articles"], times_embedded(system)
    system.milvus.drop_alias("articles")
    system.milvus.drop_collection("articles_starter")
    shutil.rmtree(system.home / "lake")
    eventually(lambda: system.run("status")["articles"] == count)
    eventually(lambda: list((system.home / "lake").rglob("model_version=starter/*.parquet")))
    system.settle()
    assert len(assert_stores_agree(system)) == count
    assert times_embedded(system) == times


def test_a_seeded_fault_of_each_kind_loses_and_doubles_nothing(system, photos):
    """Last, since it leaves another model live."""
    publish_second_model(system)
    with flowing(system, photos, "seeded"), closing(Faults(system, SEED)) as faults:
        done = {faults.any().split()[0] for _ in range(5)}
    assert done == {"killed", "froze", "added", "removed", "promoted"}
    assert "v2" in system.in_topic("models")["switch"]["running"]
