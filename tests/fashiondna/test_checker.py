"""The checker through promotions, restarts and a second replica, on the real broker with topics of its own."""

import json
import uuid

import numpy as np
import pytest

from benchmarks.checks.records import record_of
from benchmarks.system import eventually
from consumers.checks import pacing, stage
from consumers.checks.reports import wait_for_checker
from consumers.checks.stage import Checker
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.reading import current_values, read_topic
from infra.kafka.records import Output
from infra.service import Context
from infra.settings import Settings
from infra.stores.objects import Objects
from schemas import topics
from schemas.records import ModelSwitch
from tests import support

VERSIONS = ["old", "new"]


@pytest.fixture
def context(system, tmp_path, photos, monkeypatch):
    monkeypatch.setattr(stage, "take_the_back_seat", lambda: None)  # it would slow the other tests
    monkeypatch.setattr(stage, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(pacing, "BUSY_FROM_RECORDS", 10_000)  # no indexer runs here
    prefix = f"test{uuid.uuid4().hex}."
    settings = Settings(home=tmp_path, topic_prefix=prefix, partitions=2, kafka=system.addresses["kafka"])
    kafka = Kafka(settings)
    kafka.ensure_topics([topics.ARTICLES, topics.CHECKS, topics.DECISIONS, *map(topics.embeddings, VERSIONS)])
    Objects(settings).put("photo", photos[0].read_bytes())
    return Context(settings, kafka, ModelSwitch(live="old", running=VERSIONS))


def running(context, *versions):
    return support.running(context, *(Checker(context, each) for each in versions))


def embed(context, article_id, partition=0, withdrawn=False, vector=None, **fields):
    def output(version):
        record = record_of(
            article_id, np.eye(128)[0] if vector is None else vector, model_version=version, **fields
        )
        value = None if withdrawn else record.model_dump_json().encode()
        return Output(topics.embeddings(version), article_id, value, partition=partition)

    context.kafka.publish(map(output, VERSIONS))


def findings(context):
    return {
        key: json.loads(value)
        for key, value in current_values(read_topic(context.kafka, topics.CHECKS)).items()
    }


def settled(context):
    wait_for_checker(context.kafka, context.switch.live, lambda _: None)
    return {key: each["model_version"] for key, each in findings(context).items()}


def test_only_the_live_version_writes_and_a_promotion_or_a_restart_leaves_nothing_stale(context):
    embed(context, "a", 0, photos=["photo"])
    embed(context, "b", 1, photos=["photo"])
    with running(context, *VERSIONS):
        assert set(settled(context).values()) == {"old"}
        eventually(lambda: not groups.lag(context.kafka, groups.checks("new")))
        context.switch = ModelSwitch(live="new", running=VERSIONS)
        assert settled(context) == {"a": "new", "b": "new"}
    embed(context, "a", 0, withdrawn=True)
    with running(context, "new"):
        assert settled(context) == {}


def test_a_replica_finds_and_clears_a_duplicate_in_another_replicas_partition(context):
    checker = Checker(context, "old")
    checker.start({1: ""})
    checker.process([])
    embed(context, "a", 0, photos=["photo"])
    embed(context, "b", 1, photos=["photo"])
    (output,) = checker.process(list(read_topic(context.kafka, checker.group.source, {1: 0})))
    assert (output.key, json.loads(output.value)["duplicates"][0]["article_id"]) == ("b", "a")
    embed(context, "a", 0, withdrawn=True)
    assert [(output.key, output.value) for output in checker.process([])] == [("b", None)]
    checker.close()


def test_it_gives_way_while_the_indexer_lags_and_then_fits_and_judges_unasked(context, monkeypatch):
    monkeypatch.setattr(pacing, "BUSY_FROM_RECORDS", 4)
    monkeypatch.setattr(pacing, "ASK_SECONDS", 0)
    monkeypatch.setattr(stage, "TRICKLE_SECONDS", 0.01)
    for number in range(40):
        brand = "AB"[number % 2 if number else 1]
        embed(context, f"a{number}", vector=np.eye(128)[number % 2], attributes={"brand": brand})
    checker = Checker(context, "old")
    checker.start({0: "", 1: ""})
    checker.process([])
    assert checker.held() == 40 - stage.TRICKLE
    assert not [output for _ in range(6) for output in checker.process([])]
    monkeypatch.setattr(pacing, "BUSY_FROM_RECORDS", 10_000)
    (output,) = [output for _ in range(2) for output in checker.process([])]
    assert (output.key, json.loads(output.value)["brand"]["suggestions"][0]["value"]) == ("a0", "A")
    checker.close()
