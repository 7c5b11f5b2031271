"""The scorers' runtime on the real broker, under a prefix of its own, with a scorer that only counts."""

import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from confluent_kafka import KafkaException
from pydantic import RootModel

from benchmarks.system import PREFIX, eventually
from infra.kafka.cluster import Kafka
from infra.kafka.reading import current_values, read_topic
from infra.kafka.records import Output
from infra.service import Context
from infra.settings import Settings
from pipeline.promotion.fitted import Fitted
from pipeline.scoring.agent import ScoringAgent
from pipeline.scoring.app import Fetch
from pipeline.scoring.fits import LiveFit
from pipeline.scoring.partition import Partition
from pipeline.scoring.scorer import Scorer
from schemas import topics
from schemas.records import Embedding, ModelSwitch
from schemas.sample import SAMPLE_SOURCE

STAMP = f"{0:017}-0000-{0:016}"


class Tally(Scorer):
    name, topic = "tally", topics.SIZE_SCORES

    def count(self, state, events):
        return b"%d" % (int(state or 0) + sum(event.quantity for event in events))

    def load(self, fit):
        return fit.decode()

    def score(self, fit, version, subjects):
        axes = [None if each.embedding is None else int(each.embedding.argmax()) for each in subjects]
        return [
            RootModel([fit, version, axis, int(each.state or 0)])
            for each, axis in zip(subjects, axes, strict=True)
        ]


@pytest.fixture
def kafka(system, tmp_path):
    prefix = f"{PREFIX}{uuid.uuid4().hex[:8]}."
    kafka = Kafka(Settings(home=tmp_path, kafka=system.addresses["kafka"], topic_prefix=prefix, partitions=1))
    own = [
        topics.COUNTED_FEEDBACK,
        topics.DEAD_LETTERS,
        Tally.topic,
        topics.changelog(Tally.name),
        *map(topics.embeddings, "ab"),
    ]
    kafka.ensure_topics(own)
    yield kafka
    for topic in own:
        kafka.delete_topic(topic)


def sale(article_id, quantity):
    event = {"occurred_at": "2026-01-01T00:00:00Z", "kind": "sale", "quantity": quantity}
    return Output(topics.COUNTED_FEEDBACK, article_id, json.dumps({"events": [event]}).encode())


def look(article_id, version, axis, source=None):
    vector = [float(place == axis) for place in range(128)]
    fields = {"origin": STAMP, "revision": STAMP, "photos": ["p"], "source": source}
    record = Embedding(article_id=article_id, model_version=version, embedding=vector, **fields)
    return Output(topics.embeddings(version), article_id, record.model_dump_json().encode())


def scores(kafka):
    return {key: json.loads(value) for key, value in current_values(read_topic(kafka, Tally.topic)).items()}


def test_a_fetch_that_is_repeated_lost_or_a_zombies_changes_no_count(kafka):
    kafka.publish([*(sale("x", 10**power) for power in range(5)), Output(topics.COUNTED_FEEDBACK, "x", b"{")])
    fetches = [Fetch(record.offset, [record]) for record in read_topic(kafka, topics.COUNTED_FEEDBACK)]
    with closing(kafka.consumer("tally", {})) as group:

        def take_over():
            partition = Partition(kafka, Tally(), "a", 0, group)
            list(partition.follow(LiveFit("stamp", "fit", simulated=False)))
            return partition

        zombie = take_over()
        zombie.process([fetches[0], fetches[0], fetches[2]])
        successor = take_over()
        with pytest.raises(KafkaException, match="fenced"):
            zombie.process([fetches[3]])
        successor.process([fetches[1], fetches[5]])
    assert scores(kafka) == {"x": ["fit", "a", None, 11111]}
    assert len(list(read_topic(kafka, topics.DEAD_LETTERS))) == 1


def test_the_agent_follows_fits_withdrawals_and_promotions_and_skips_aborted_events(kafka):
    context, stop = (
        Context(kafka.settings, kafka, ModelSwitch(live="a", running=["a", "b"])),
        threading.Event(),
    )
    aborting = kafka.producer("aborting")
    aborting.init_transactions()
    aborting.begin_transaction()
    kafka.send(aborting, sale("x", 100))
    aborting.flush()
    aborting.abort_transaction()
    kafka.publish([sale("x", 1), sale("unseen", 2), look("x", "a", 1), look("x", "b", 2)])
    kafka.publish([look("only-a", "a", 3, SAMPLE_SOURCE)])

    def settles_on(expected):
        eventually(lambda: running.done() or scores(kafka) == expected, 60)
        assert not running.done() or running.result()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(ScoringAgent(context, Tally()).run, stop)
        try:
            eventually(
                lambda: (
                    running.done() or "x" in current_values(read_topic(kafka, topics.changelog(Tally.name)))
                )
            )
            assert scores(kafka) == {}
            Fitted(kafka.settings, "tally").save("a", b"demo", simulated=True)
            settles_on({"only-a": ["demo", "a", 3, 0]})
            for version in "ab":
                Fitted(kafka.settings, "tally").save(version, version.upper().encode(), simulated=False)
            settles_on({"x": ["A", "a", 1, 1], "unseen": ["A", "a", None, 2], "only-a": ["A", "a", 3, 0]})
            context.switch = ModelSwitch(live="b", running=["a", "b"])
            settles_on({"x": ["B", "b", 2, 1], "unseen": ["B", "b", None, 2]})
            kafka.publish([Output(topics.embeddings("b"), "x", None), look("unseen", "b", 4), sale("x", 5)])
            settles_on({"unseen": ["B", "b", 4, 2]})
        finally:
            stop.set()
    running.result()
