import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

from benchmarks.system import System, eventually
from tests.support import assert_stores_agree, embedded, times_embedded


@pytest.fixture(scope="module")
def system(tmp_path_factory, drawn_shop):
    home = tmp_path_factory.mktemp("faults")
    with System(home, allowed_photo_folders=str(drawn_shop.parent)).running() as running:
        yield running


@contextmanager
def flowing(system, photos, name):
    """Publishes new articles, updates, withdrawals and bad events, then checks every store against them."""
    stop, chance = threading.Event(), random.Random(name)
    sent, expected, bad = [], {}, []

    def publish():
        while not stop.wait(0.04):
            number = len(sent)
            new = {
                "article_id": f"{name}-{number}",
                "images": [str(chance.choice(photos[:30]))],
                "title": str(number),
            }
            old = {"article_id": f"{name}-{chance.randrange(max(number - 20, 0), number + 1)}"}
            broken = {
                "article_id": f"{name}-bad-{number}",
                "images": [str(photos[0].with_name("absent.jpg"))],
            }
            event = chance.choice([new, new, new | old, old | {"withdrawn": True}, broken])
            system.publish(event)
            sent.append(event)
            if event is broken:
                bad.append(event["article_id"])
            else:
                expected[event["article_id"]] = event.get("title")

    publisher = threading.Thread(target=publish)
    publisher.start()
    try:
        eventually(lambda: len(sent) > 20)
        yield sent
    finally:
        stop.set()
        publisher.join()
    system.settle()
    found = {
        key: record["title"] for key, record in assert_stores_agree(system).items() if key.startswith(name)
    }
    assert found == {key: title for key, title in expected.items() if title}
    revisions = [dict(message.headers())["revision"] for message in system.log("embeddings.starter")]
    assert len(revisions) == len(set(revisions)) == len(system.log("articles"))
    assert len(system.log("accepted")) == len(system.log("onboarding"))
    assert sum(f'"{name}-'.encode() in message.value() for message in system.log("dead-letters")) == len(bad)


def wait_until_flowing(system, sent):
    newest = len(sent)

    def arrived():
        try:
            stores = system.in_index(), system.in_lake()
        except Exception:  # Milvus may be the one that is down
            return False
        names = {event["article_id"] for event in sent[newest:] if "title" in event}
        return all(names & {row["article_id"] for row in rows} for rows in stores)

    eventually(arrived, every=0.5)


@pytest.mark.parametrize("victim", ["router", "intake", "worker", "indexer", "lake", "milvus", "kafka"])
def test_kill_9_in_mid_stream_loses_and_doubles_nothing(system, photos, victim):
    with flowing(system, photos, victim) as sent:
        pid = system.pids()[victim]
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: system.pids()[victim] != pid)
        wait_until_flowing(system, sent)


def test_onboard_waits_through_a_killed_broker(system, drawn_shop):
    before = len(system.in_topic())
    importing = system.spawn("onboard", drawn_shop, "--wait", "--json", stdout=subprocess.PIPE)
    eventually(lambda: len(system.in_topic()) > before)
    os.kill(system.pids()["kafka"], signal.SIGKILL)
    report = json.loads(importing.communicate()[0])
    assert (report["embedded"] + report["unchanged"], len(assert_stores_agree(system))) == (48, before + 48)


def test_frozen_services_that_wake_after_their_replicas_took_over_do_no_harm(system, photos):
    services = ("router", "intake", "worker", "indexer", "lake")
    replicas = [system.spawn("run", name, stderr=subprocess.DEVNULL) for name in services]
    frozen = [system.pids()[name] for name in services]
    try:
        with flowing(system, photos, "frozen") as sent:
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
            time.sleep(1)
            wait_until_flowing(system, sent)
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
            time.sleep(3)
            wait_until_flowing(system, sent)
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
