"""Races that a running system meets only by chance, played step by step on its real servers."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from confluent_kafka import Producer
from deltalake import DeltaTable

from benchmarks.system import eventually
from consumers.indexer.stage import Indexer
from consumers.lake import stage as lake
from infra.errors import FashionDNAError, UnavailableError
from infra.kafka import groups
from infra.kafka.loop import Stage
from infra.kafka.reading import read_topic
from infra.kafka.records import Output
from infra.kafka.switch import read_switch
from infra.stores.index import Index
from infra.stores.objects import Objects
from pipeline.promotion.fitted import Fitted
from pipeline.promotion.requests import ask, wait_for
from pipeline.promotion.stage import Promoter
from pipeline.worker import Worker
from schemas import topics
from schemas.records import Article, Embedding, ModelRequest
from tests.support import running

TOPIC = topics.embeddings("v")


def log(context, *changes):
    """Writes (article, title) changes, where no title is a withdrawal, and returns the whole log."""

    def value(article_id, title):
        stamp, vector = f"{0:017d}-0000-{0:016d}", np.eye(128)[0].tolist()
        fields = {
            "origin": stamp,
            "revision": stamp,
            "photos": ["p"],
            "model_version": "v",
            "embedding": vector,
        }
        return Embedding(article_id=article_id, title=title, **fields).model_dump_json().encode()

    context.kafka.publish(
        [
            Output(TOPIC, key, title if not isinstance(title, str) else value(key, title))
            for key, title in changes
        ]
    )
    return list(read_topic(context.kafka, TOPIC))


def lake_titles(context):
    rows = pa.table(DeltaTable(f"{context.settings.lake_location}/embeddings").scan()).to_pylist()
    return sorted((row["article_id"], row["title"]) for row in rows)


@pytest.mark.parametrize(
    "next_step", [lambda frozen: frozen.start({}), Indexer.close], ids=["rejoins", "ends"]
)
def test_an_indexer_whose_commit_was_refused_repairs_what_it_overwrote(context, next_step):
    records = log(context, ("a", "old"), ("b", "old"), ("a", "new"), ("b", None))
    frozen, successor = Indexer(context, "v"), Indexer(context, "v")
    for indexer, batch in ((successor, records), (frozen, records[:2])):
        indexer.start({0: ""})
        indexer.process(batch)
    next_step(frozen)
    assert [
        (row["article_id"], row["title"]) for row in Index(context.settings, "v").get(["a", "b"], ["title"])
    ] == [("a", "new")]


def test_a_worker_whose_offsets_went_back_repeats_nothing_and_brings_nothing_back(context, photos):
    kafka, objects, output = context.kafka, Objects(context.settings), topics.embeddings("starter")
    kafka.ensure_topics([output])
    objects.put("photos/p", photos[0].read_bytes())

    def article(number, key, withdrawn=False):
        stamp = f"{number:017d}-0000-{0:016d}"
        value = Article(article_id=key, origin=stamp, revision=stamp, photos=["photos/p"]).model_dump_json()
        return Output(topics.ARTICLES, key, None if withdrawn else value.encode(), {"revision": stamp})

    def from_the_beginning():
        worker.start({0: ""})
        kafka.publish(outputs := worker.process(list(read_topic(kafka, topics.ARTICLES))))
        return [(each.key, bool(each.value)) for each in outputs]

    with closing(Worker(context, "starter")) as worker:
        kafka.publish([article(1, "a"), article(2, "b"), article(3, "a", withdrawn=True)])
        assert from_the_beginning() == [("a", True), ("b", True), ("a", False)]
        kafka.publish([article(4, "b")])
        assert from_the_beginning() == [("b", True)]


def test_a_lake_writer_that_was_overtaken_writes_nothing(context):
    records = log(context, ("a", "old"), ("a", "new"))
    frozen, successor = lake.LakeWriter(context, "v"), lake.LakeWriter(context, "v")
    assert frozen.start({0: ""}) == successor.start({0: ""}) == {0: 0}
    successor.process(records)
    with pytest.raises(UnavailableError, match="another writer"):
        frozen.process(records[:1])
    assert (frozen.start({0: ""}), lake_titles(context)) == ({0: 2}, [("a", "new")])


def test_the_lake_keeps_one_row_an_article_through_compaction_and_foreign_records(context, monkeypatch):
    monkeypatch.setattr(lake.LakeWriter, "commits_per_compaction", 3)
    changes = [
        ("a", "1"),
        ("b", "1"),
        ("x", None),
        ("c", "1"),
        ("a", "2"),
        ("b", None),
        ("b", "3"),
        ("c", b"{}"),
        ("d", "1"),
    ]
    writer = lake.LakeWriter(context, "v")
    writer.start({0: ""})
    letters = [letter for record in log(context, *changes) for letter in writer.process([record])]
    assert lake_titles(context) == [("a", "2"), ("b", "3"), ("c", "1"), ("d", "1")]
    assert [letter.topic for letter in letters] == [topics.DEAD_LETTERS]
    assert len(DeltaTable(f"{context.settings.lake_location}/embeddings").file_uris()) == 1


def test_a_catalogue_topic_that_would_expire_is_refused(context):
    context.kafka.check_topics(topics.UNVERSIONED)
    context.kafka.ensure_topics([replace(topics.embeddings("made-by-hand"), config={})])
    with pytest.raises(FashionDNAError, match=r"needs cleanup\.policy=compact, but has delete"):
        context.kafka.check_topics([topics.embeddings("made-by-hand")])


def test_fits_are_made_for_a_version_before_it_goes_live_and_a_failure_calls_it_off(context):
    kafka, attempts, lags = context.kafka, [], []

    def refit(_settings, version):
        attempts.append(read_switch(kafka).live)
        if len(attempts) == 1:
            raise ValueError("too little data")
        eventually(lambda: None in lags)  # the command that waits hears of the refit
        return f"fit on {version}".encode()

    class IdleWorker(Stage):
        group = groups.worker("v")

        def process(self, batch):
            return []

    axis, unused = Fitted(context.settings, "axis"), Fitted(context.settings, "unused")
    axis.save("starter", b"fit on starter")
    stages = [
        Promoter(context, {"axis": refit, "unused": refit}),
        IdleWorker(),
        Indexer(context, "v"),
        lake.LakeWriter(context, "v"),
    ]
    request = ModelRequest(action="promote", version="v")
    with running(context, *stages):
        ask(kafka, request)
        with pytest.raises(FashionDNAError, match="a refit failed: too little data"):
            wait_for(kafka, request, lambda _: None, 60)
        assert (read_switch(kafka).live, axis.load("v")) == ("starter", None)
        ask(kafka, request)
        assert wait_for(kafka, request, lags.append, 60).live == "v"
    assert (attempts, axis.load("v"), unused.load("v")) == (["starter", "starter"], b"fit on v", None)


def test_leaving_the_group_does_not_empty_the_batch_that_a_stage_keeps_for_its_repair(context):
    kept_at_start = []

    class Refused(Stage):
        group, kept = groups.indexer("v"), ()

        def start(self, notes):
            kept_at_start.append([record.key for record in self.kept])
            return {}

        def process(self, batch):
            self.kept = batch
            raise UnavailableError("the commit is refused")

    log(context, ("a", "first"))
    with running(context, Refused()):
        eventually(lambda: len(kept_at_start) > 1)
    assert kept_at_start[:2] == [[], ["a"]]


def test_a_broker_that_times_out_while_partitions_are_taken_over_is_waited_for(context):
    starts = []

    class Unlucky(Stage):
        group = groups.indexer("v")

        def start(self, notes):
            starts.append(notes)
            if len(starts) == 1:
                Producer({"log_level": 0}).list_topics(timeout=0.01)  # it has no broker
            return {}

        def process(self, batch):
            return []

    with running(context, Unlucky()):
        eventually(lambda: len(starts) > 1, 30)
    assert starts == [{0: ""}] * 2
