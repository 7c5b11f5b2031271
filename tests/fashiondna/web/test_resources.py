"""What the service keeps and drops, and what a request sees in an outage. On the real broker, with topics apart."""

import asyncio
import threading
import weakref

import httpx
import numpy as np
import pytest
from confluent_kafka import KafkaError, KafkaException

from benchmarks.checks.records import record_of
from benchmarks.system import eventually
from consumers.search.following import Follower
from consumers.search.mirror import Mirror
from fashiondna.web import watch
from fashiondna.web.app import create_app
from fashiondna.web.resources import Resources
from infra.errors import UnavailableError
from infra.kafka.changes import Changes
from infra.kafka.records import Output
from schemas import topics
from schemas.records import ModelSwitch


def article(article_id):
    return record_of(article_id, np.eye(128)[0], model_version="v")


def test_a_mirror_that_is_ahead_of_its_topic_is_filled_anew(context, tmp_path):
    kafka, topic = context.kafka, topics.embeddings("v")
    kafka.publish([Output(topic, "kept", article("kept").model_dump_json().encode())])
    (folder := tmp_path / "mirror").mkdir()
    path = folder / f"{kafka.topic_id(topic).encode().hex()}.db"
    Mirror(path, searchable=False).apply(Changes([article("lost by Kafka")]), {0: 5})
    follower = Follower(kafka, "v", folder)
    found, _ = follower.mirror(None).select(())
    follower.stop()
    assert found == ["kept"]


def test_a_mirror_that_cannot_be_written_says_why_and_keeps_nobody_waiting(context, tmp_path):
    (tmp_path / "a file").touch()
    follower = Follower(context.kafka, "v", tmp_path / "a file" / "v")
    with pytest.raises(UnavailableError, match="Not a directory"):
        follower.mirror(None)
    follower.stop()


def test_of_a_version_that_is_no_longer_live_only_the_mirror_stays_until_it_is_retired(context, tmp_path):
    context.kafka.ensure_topics([topics.embeddings("w")])
    resources = Resources(context, tmp_path / "mirrors")
    old, new = (weakref.ref(resources.kept(version, "model", set)) for version in "vw")
    follower = resources.follower("v")
    follower.mirror(None)
    resources.follow(ModelSwitch(live="w", running=["v", "w"]))
    assert (old(), new(), resources.follower("v")) == (None, set(), follower)
    resources.follow(ModelSwitch(live="w", running=["w"]))
    resources.stop()
    assert not resources.has_follower("v") and not (tmp_path / "mirrors" / "v").exists()


def test_while_a_server_is_down_its_routes_name_it_at_once_and_then_recover(context, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "ASK_SECONDS", 0.01)
    monkeypatch.setattr(watch, "SILENCE_SECONDS", 0.2)
    resources, is_up, stop = Resources(context, tmp_path), threading.Event(), threading.Event()
    resources.watches = {name: watch.Watch(name, is_up.wait, stop) for name in ("kafka", "milvus")}
    client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(resources)))

    def ask(path):
        answer = asyncio.run(client.get(f"http://localhost/api/{path}"))
        return answer.status_code, str(answer.json().get("detail"))

    def refuse(_topic):
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))

    eventually(lambda: ask("dead-letters")[0] == 503)
    assert ask("checks/decisions.csv")[1].startswith("kafka has not answered")
    assert ask("similar/a")[1].startswith("milvus has not answered")
    is_up.set()
    eventually(lambda: ask("dead-letters")[0] == 200)
    stop.set()
    resources.watches.clear()
    monkeypatch.setattr(context.kafka, "end_offsets", refuse)
    status, cause = ask("dead-letters")
    assert (status, cause.startswith(f"Kafka at {context.kafka.address} is unavailable")) == (503, True)
