import json
import os
import shutil
import signal
from collections import Counter as Tally
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from confluent_kafka import TopicPartition
from deltalake import DeltaTable
from pydantic import BaseModel

from benchmarks.system import PREFIX, eventually
from consumers.lake import writer
from consumers.lake.feedback import FeedbackWriter
from consumers.lake.stage import ScoreWriter
from infra.kafka import groups
from infra.kafka.forgotten import note_forgotten
from infra.kafka.reading import read_topic
from infra.kafka.records import Output
from infra.stores.lake import open_table, read_table
from pipeline.feedback import seen
from pipeline.feedback.counter import Counter
from schemas import tables, topics
from schemas.arrow import arrow_schema
from tests.support import letters

VIEW = {"occurred_at": "2026-01-13T00:00:00Z", "kind": "view", "quantity": 1}


def in_lake(system, prefix):
    table = DeltaTable(f"{system.addresses['lake']}/feedback")
    return pa.table(table.scan(predicate=f"article_id LIKE '{prefix}%'")).to_pylist()


def publish(system, *events):
    for event in events:
        system.producer.produce(f"{PREFIX}feedback", event if isinstance(event, bytes) else json.dumps(event))
    assert not system.producer.flush(30)


def views(context, topic, *events):
    """Writes a record for each (event_id, customer_id), and returns the new ones."""
    starts = context.kafka.end_offsets(topic)
    fields = (
        {**VIEW, "article_id": "A", "event_id": each, "customer_id": customer} for each, customer in events
    )
    context.kafka.publish(Output(topic, "A", json.dumps({"events": [each]}).encode()) for each in fields)
    return list(read_topic(context.kafka, topic, starts))


def test_a_file_counts_once_and_its_identical_rows_twice_through_a_kill(system, tmp_path):
    path = tmp_path / "views.csv"
    rows = [f"fb-file-{n % 50},2026-01-13,view\n" for n in range(70_000)]
    path.write_text("article_id,occurred_at,kind\nfb-file-0,soon,view\n" + "".join(rows))
    reader = system.reader("feedback.counted", from_end=True)
    with system.spawn("feedback", path) as importing:
        assert reader.poll(120)
        os.kill(system.pids()["router"], signal.SIGKILL)
    reader.close()
    report = system.run("feedback", path, "--wait")
    assert (importing.returncode, report["new"], report["repeated"]) == (0, 0, 70_000)
    assert [each["line"] for each in report["bad_rows"]] == [2]
    assert Tally(row["article_id"] for row in in_lake(system, "fb-file")) == {
        f"fb-file-{n}": 1400 for n in range(50)
    }


def test_the_topic_counts_a_redelivery_once_and_a_bad_event_stays_a_dead_letter(system):
    event = {**VIEW, "article_id": "fb-topic"}
    named = {**event, "event_id": 1}
    publish(system, named, b"{", {**event, "kind": "theft", "images": ["/x.jpg"]}, named, event, event)
    publish(system, {**named, "kind": "send"})
    eventually(lambda: any(row["kind"] == "send" for row in in_lake(system, "fb-topic")))
    assert Tally(row["kind"] for row in in_lake(system, "fb-topic")) == {"view": 3, "send": 1}
    system.publish({"article_id": "fb-topic", "withdrawn": True})
    eventually(lambda: any(each.key() == b"fb-topic" for each in system.log("articles")))
    (kept,) = system.run("dead-letters", "replay", "fb-topic")
    assert (kept["replayed"], kept["reason"][:15]) == (False, "feedback: kind:")
    assert len(letters(system, "fb-topic")) == 1


def test_the_api_takes_the_good_events_and_names_the_bad_ones(system, web):
    event = {**VIEW, "article_id": "fb-api", "event_id": "1"}
    bad = {**event, "quantity": -1}
    assert web.post("feedback", json=event).json() == {"accepted": 1, "refused": []}
    mixed = web.post("feedback", json=[event, bad, 7, {**event, "event_id": "2"}])
    assert (mixed.status_code, [each["index"] for each in mixed.json()["refused"]]) == (202, [1, 2])
    refused = web.post("feedback", json=bad)
    assert (refused.status_code, refused.json()["detail"][:9]) == (422, "quantity:")
    eventually(lambda: "2" in [row["event_id"] for row in in_lake(system, "fb-api")])
    assert len(in_lake(system, "fb-api")) == 2


def test_a_forgotten_customer_does_not_come_back_with_the_file_or_an_event(system, tmp_path):
    path, event = tmp_path / "views.csv", {**VIEW, "article_id": "fb-forget", "customer_id": "o'gone"}
    path.write_text("article_id,occurred_at,kind,customer_id\n" + "".join(
        f"fb-forget,2026-01-13,view,{customer}\n" for customer in ("o'gone", "stays", "", "o'gone")
    ))  # fmt: skip
    publish(system, {**event, "kind": "theft"})
    assert system.run("feedback", path, "--wait")["new"] == 4
    eventually(lambda: letters(system, "fb-forget"))
    assert system.run("forget", "o'gone") == {"forgotten": 1, "events": 2}
    assert system.run("feedback", path, "--wait")["forgotten"] == 2
    publish(system, event, {**event, "customer_id": "last"})
    eventually(lambda: len(in_lake(system, "fb-forget")) > 2)
    assert {row["customer_id"] for row in in_lake(system, "fb-forget")} == {"stays", None, "last"}
    assert not letters(system, "fb-forget")
    assert not any(b"gone" in each.key() + each.value() for each in system.log("forgotten"))


def test_a_new_owner_knows_the_events_that_kafka_has_let_go(context, monkeypatch):
    monkeypatch.setattr(seen, "SHORTEST_RUN", 2)
    kafka = context.kafka

    def counted(counter, *ids, commit=True):
        outputs = counter.process(views(context, topics.ACCEPTED_FEEDBACK, *((each, None) for each in ids)))
        if commit:
            kafka.publish(outputs)
            counter.committed()
        passed = [each for each in outputs if each.topic is topics.COUNTED_FEEDBACK]
        return "".join(event["event_id"] for each in passed for event in json.loads(each.value)["events"])

    first, second = Counter(replace(context, replica="1")), Counter(replace(context, replica="2"))
    first.start({0: ""})
    assert [counted(first, *ids) for ids in ("aab", "bc", "de")] == ["ab", "c", "de"]
    assert counted(first, "f", commit=False) == "f"
    for topic in (topics.ACCEPTED_FEEDBACK, topics.COUNTED_FEEDBACK):
        for done in kafka.admin.delete_records([TopicPartition(kafka.name(topic), 0, -1)]).values():
            done.result()
    second.start({0: ""})
    assert counted(second, *"aef") == "f"
    first.start({0: ""})
    assert counted(first, *"aefg") == "g"
    shutil.rmtree(context.settings.home / "feedback")
    first.start({0: ""})
    assert counted(first, *"agh") == "h"


def test_no_file_of_the_lake_names_a_forgotten_customer_once_its_history_has_expired(context, monkeypatch):
    monkeypatch.setattr(writer, "VACUUM_SECONDS", 0)
    table = open_table(context.settings, tables.FEEDBACK)
    lake = FeedbackWriter(context)
    lake.commits_per_compaction = 2
    lake.start({0: ""})
    for events in ([("1", "zz-gone")], [("2", "zz-gone"), ("3", "stays")]):
        lake.process(views(context, topics.COUNTED_FEEDBACK, *events))
    in_flight = views(context, topics.COUNTED_FEEDBACK, ("4", "zz-gone"), ("5", None))
    note_forgotten(context.kafka, ["zz-gone"])
    table.update_incremental()
    table.alter.set_table_properties({"delta.deletedFileRetentionDuration": "interval 0 hours"})
    lake._vacuumed = 0
    lake.process(in_flight)
    assert sorted(read_table(context.settings, tables.FEEDBACK)["event_id"].to_pylist()) == ["3", "5"]
    files = [path for path in Path(context.settings.lake_location).rglob("*") if path.is_file()]
    assert [path.name for path in files if b"zz-gone" in path.read_bytes()] == []


def test_a_foreign_record_among_the_counted_does_not_stop_the_lake(context):
    context.kafka.publish(
        [Output(topics.COUNTED_FEEDBACK, "A", value) for value in (b"{", b'{"events":[{}]}')]
    )
    views(context, topics.COUNTED_FEEDBACK, ("1", None))
    lake = FeedbackWriter(context)
    lake.start({0: ""})
    assert len(lake.process(list(read_topic(context.kafka, topics.COUNTED_FEEDBACK)))) == 2
    assert read_table(context.settings, tables.FEEDBACK)["event_id"].to_pylist() == ["1"]


def test_scores_keep_one_current_row_an_article_also_in_a_table_that_lacks_new_fields(context):
    class Reason(BaseModel):
        text: str

    class Score(BaseModel):
        article_id: str
        end: int | None
        reasons: list[Reason] = []

    topic, table = replace(topics.SIZE_SCORES, record=Score), tables.Table("scores", [], arrow_schema(Score))
    open_table(context.settings, replace(table, schema=pa.schema([table.schema.field("article_id")])))
    scores = [("a", 1), ("b", 1), ("c", None), ("a", 2), ("b", None)]
    context.kafka.publish(
        Output(
            topic,
            key,
            end and json.dumps({"article_id": key, "end": end, "reasons": [{"text": "x"}]}).encode(),
        )
        for key, end in scores
    )
    lake = ScoreWriter(context, groups.Group("scores", topic), table)
    lake.start({0: ""})
    for record in read_topic(context.kafka, topic):
        lake.process([record])
    assert read_table(context.settings, table).to_pylist() == [
        {"article_id": "a", "end": 2, "reasons": [{"text": "x"}]}
    ]
