import json
import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pyarrow.parquet as pq
import pytest
from confluent_kafka import Consumer

from benchmarks.system import System, eventually, repeating
from infra.kafka.cluster import Kafka
from infra.kafka.switch import read_switch
from infra.settings import Settings
from infra.stores.index import Index
from tests.support import assert_stores_agree, embedded


@pytest.fixture(scope="module")
def system(tmp_path_factory, drawn_shop):
    """The tests tell one story, in order: v2 is promoted, rolled back, retired and brought back."""
    with System(
        tmp_path_factory.mktemp("promotion"), allowed_photo_folders=str(drawn_shop.parent)
    ).running() as running:
        running.run("onboard", drawn_shop, "--wait")
        running.run("train", "--name", "v2", "--epochs", 2)
        yield running


@contextmanager
def steady_flow(system, photos, name):
    """Publishes and queries all along. Yields the versions that answered."""
    settings = Settings(home=system.home)
    kafka, shop = Kafka(settings), [key for key, record in system.in_topic().items() if record["source"]]
    versions, failures = [], []

    def work(number):
        system.publish({"article_id": f"{name}-{number}", "images": [str(photos[number % 10])]})
        try:
            index = Index(settings, read_switch(kafka).live)
            asked = f"{system.addresses['web']}/api/similar/{shop[number % len(shop)]}?k=5"
            assert len(httpx.get(asked, timeout=60, verify=False).json()["hits"]) == 5
            assert [row["model_version"] for row in index.get(shop, ["model_version"])] == [
                index.version
            ] * len(shop)
            by_alias = system.in_index()
            assert len({row["model_version"] for row in by_alias}) == 1
            assert set(shop) <= {row["article_id"] for row in by_alias}
            versions.append(index.version)
        except Exception as error:
            failures.append(error)

    with repeating(work, every=0.2):
        yield versions
    assert failures == []


def states(system):
    return {row["version"]: row["state"] for row in system.run("models", "list")}


@pytest.fixture(scope="module", autouse=True)
def versions(system, photos):
    """Those that answered during a promotion, whose command and services were killed."""
    assert states(system) == {"starter": "live", "v2": "stored"}
    assert "nothing to roll back" in system.attempt("models", "rollback").stderr
    with steady_flow(system, photos, "during") as versions:
        command = system.spawn("models", "promote", "v2", "--wait", "--force", stderr=subprocess.DEVNULL)
        eventually(lambda: system.in_topic("models")["switch"]["promoting"])
        command.kill()
        command.wait()
        for service in ("promoter", "worker", "indexer"):
            os.kill(system.pids()[service], signal.SIGKILL)
        eventually(lambda: versions[-1:] == ["v2"], 240)
    return versions


def test_a_promotion_resumes_after_kills_while_the_old_version_serves(system, versions):
    assert versions == ["starter"] * versions.count("starter") + ["v2"] * versions.count("v2")
    assert system.settle()["live_model"] == "v2"
    new = assert_stores_agree(system, "v2")
    assert new.keys() == assert_stores_agree(system, "starter", "articles_starter").keys()
    for record in [*new.values(), *system.in_lake("v2")]:
        confidences = [tag["confidence"] for tag in record["tags"]]
        assert confidences == sorted(confidences, reverse=True) != []


def test_search_and_embed_follow_the_live_version(system, photos, tmp_path):
    found = system.run("search", photos[1])
    assert (found["model_version"], found["hits"][0]["score"] > 0.99) == ("v2", True)
    system.run("embed", photos[0], "--out", tmp_path / "out.parquet")
    (row,) = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert (row["model_version"], sorted(row["tags"][0])) == ("v2", ["confidence", "name", "value"])


@pytest.mark.slow
def test_a_rollback_includes_what_came_in_between_and_a_subscriber_follows_it(system, photos, request):
    example = Path(__file__).parents[2] / "docs" / "examples" / "follow_the_switch.py"
    subscriber = subprocess.Popen(
        [sys.executable, example, system.addresses["kafka"]], stdout=subprocess.PIPE, text=True
    )
    request.addfinalizer(subscriber.kill)
    assert subscriber.stdout.readline() == "v2 1\n"
    system.publish({"article_id": "between", "images": [str(photos[11])]})
    system.publish({"article_id": "during-1", "withdrawn": True})
    system.publish({"article_id": "during-2", "images": [str(photos[12])], "title": "updated"})
    embedded(system, "between", "v2")
    with steady_flow(system, photos, "back"):
        assert system.run("models", "rollback", "--wait")["live"] == "starter"
        rows = {row["article_id"]: row for row in system.in_index()}
    assert (rows["between"]["model_version"], rows["during-2"]["title"]) == ("starter", "updated")
    assert "during-1" not in rows
    assert states(system) == {"starter": "live", "v2": "running"}
    assert f"starter {system.settle()['articles']}\n" in subscriber.stdout


@pytest.mark.slow
def test_retiring_waits_for_outside_readers_and_a_retired_version_can_come_back(system):
    assert "is live" in system.attempt("models", "retire", "starter").stderr
    with closing(
        Consumer({**system.client_config, "group.id": "ranking-team", "auto.offset.reset": "earliest"})
    ) as reader:
        reader.subscribe(["fashiondna.embeddings.v2"])
        assert json.loads(eventually(lambda: reader.poll(1)).value())["model_version"] == "v2"
        assert "still read by ranking-team" in system.attempt("models", "retire", "v2").stderr
        reader.subscribe(["fashiondna.embeddings.starter"])
        eventually(lambda: (message := reader.poll(1)) and message.topic().endswith("starter"))
        system.run("models", "retire", "v2", "--wait")
    assert (system.milvus.list_collections(), system.in_lake("v2")) == (["articles_starter"], [])
    assert "fashiondna.embeddings.v2" not in system.producer.list_topics(timeout=30).topics

    system.run("withdraw", "between", "--wait")
    assert system.run("models", "backfill", "v2", "--wait")["live"] == "starter"
    assert assert_stores_agree(system, "v2", "articles_v2").keys() == system.in_topic().keys()
