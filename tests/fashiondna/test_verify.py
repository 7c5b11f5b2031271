import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from benchmarks.system import repeating
from consumers.indexer.stage import Indexer
from consumers.lake.feedback import FeedbackWriter
from consumers.lake.stage import LakeWriter
from consumers.verify import index
from consumers.verify.checking import Checker
from consumers.verify.index import IndexCopy
from consumers.verify.lake import ArticleTable, FeedbackTable
from infra.errors import FashionDNAError, UnavailableError
from infra.kafka import groups
from infra.kafka.forgotten import note_forgotten
from infra.kafka.records import Output
from infra.stores.lake import read_table
from schemas import tables, topics
from schemas.records import Embedding
from tests.fashiondna import test_stages
from tests.fashiondna.test_feedback import views
from tests.fashiondna.test_stages import lake_titles, log
from tests.support import letter, running

# With no writer to wait for.
AT_REST = Checker(0, lambda _: None)


def repaired(copy):
    return AT_REST.repair(copy, AT_REST.compare(copy))


def problems(finding):
    assert not finding.damage
    return dict(finding.differences.select("key", "problem").iter_rows())


def embeddings_table(context):
    return ArticleTable(context.kafka, groups.lake("v"), tables.EMBEDDINGS)


def written(stage, records):
    stage.start({0: ""})
    stage.process(records)
    return stage


def test_single_rows_are_found_and_restored_and_the_writer_does_not_double_them(context, monkeypatch):
    monkeypatch.setattr(index, "IDS_AT_ONCE", 1)
    odd = "a \"quoted' \\ id"
    records = log(context, (odd, "1"), ("lost", "1"), ("wrong", "1"), ("gone", "1"), ("gone", None))
    written(Indexer(context, "v"), records)
    written(LakeWriter(context, "v"), records)
    wrong, gone = (Embedding.model_validate_json(each.value) for each in records[2:4])
    wrong.embedding.reverse()
    copies = IndexCopy(context.kafka, "v"), embeddings_table(context)
    for copy in copies:
        assert AT_REST.compare(copy).agrees
        copy.put([wrong, gone], ["lost"])
        assert problems(AT_REST.compare(copy)) == {"lost": "missing", "wrong": "wrong", "gone": "extra"}
    rows = read_table(context.settings, tables.EMBEDDINGS, predicate="article_id LIKE 'a %'")
    write_deltalake(f"{context.settings.lake_location}/embeddings", rows, mode="append")
    writer = written(LakeWriter(context, "v"), [])
    assert [each.repaired for each in AT_REST.check(copies, repair=True)] == [
        "1 missing, 1 wrong, 1 extra",
        "1 missing, 1 wrong, 1 doubled, 1 extra",
    ]
    assert lake_titles(context) == [(odd, "1"), ("lost", "1"), ("wrong", "1")]
    with pytest.raises(UnavailableError, match="repaired"):
        writer.process(log(context, ("lost", "2"))[-1:])


@pytest.mark.parametrize("damaged", ["*/*.parquet", "_delta_log/*.json"])
def test_a_table_with_a_damaged_file_is_restored(context, damaged):
    written(LakeWriter(context, "v"), log(context, ("a", "1"), ("b", "1")))
    for path in Path(context.settings.lake_location, "embeddings").glob(damaged):
        path.write_bytes(path.read_bytes()[:-40])
    for reading in (
        lambda: LakeWriter(context, "v").start({0: ""}),
        lambda: read_table(context.settings, tables.EMBEDDINGS),
    ):
        with pytest.raises(UnavailableError):  # not a crash, which would stop the other tables' writers too
            reading()
    assert AT_REST.compare(embeddings_table(context)).damage
    assert repaired(embeddings_table(context)).agrees
    assert lake_titles(context) == [("a", "1"), ("b", "1")]


def test_feedback_is_restored_but_never_a_forgotten_customers_nor_at_the_cost_of_older_rows(context):
    records = views(context, topics.COUNTED_FEEDBACK, ("1", "c"), ("2", "c"), ("3", "c"), ("4", "gone"))
    note_forgotten(context.kafka, ["gone"])
    written(FeedbackWriter(context), records)
    folder, copy = Path(context.settings.lake_location, "feedback"), FeedbackTable(context.kafka)
    twice = read_table(context.settings, tables.FEEDBACK, predicate="event_id = '3'")
    older = twice.set_column(0, "event_id", pa.array(["expired"]))
    write_deltalake(folder, pa.concat_tables([twice, older]), mode="append")
    DeltaTable(folder).delete("event_id = '1'")
    DeltaTable(folder).update({"quantity": "9"}, predicate="event_id = '2'")
    assert repaired(copy).repaired == "1 missing, 1 wrong, 1 doubled"
    rows = read_table(context.settings, tables.FEEDBACK).to_pylist()
    assert sorted((row["event_id"], row["quantity"]) for row in rows) == [
        (each, 1) for each in (*"123", "expired")
    ]
    max(folder.glob("_delta_log/*.json")).write_text("{")
    with pytest.raises(FashionDNAError, match="from a backup"):
        repaired(copy)


def test_flowing_events_raise_no_alarm(context):
    first = log(context, *((str(n), "1") for n in range(20)))
    checker = Checker(60, lambda _: None)

    def flow(turn):
        record = first[turn % 15]
        value = None if turn % 4 == 0 else record.value.replace(b'"title":"1"', b'"title":"%d"' % turn)
        context.kafka.publish([Output(test_stages.TOPIC, record.key, value)])
        views(context, topics.COUNTED_FEEDBACK, (str(turn), None))

    copies = IndexCopy(context.kafka, "v"), embeddings_table(context), FeedbackTable(context.kafka)
    with (
        running(context, Indexer(context, "v"), LakeWriter(context, "v"), FeedbackWriter(context)),
        repeating(flow, every=0.02),
    ):
        findings = [checker.compare(copy) for copy in copies * 2]
    assert [(each.summary(), each.stalled) for each in findings] == [("ok", None)] * 6
    assert all(each.rows for each in findings[3:])


def test_a_deleted_index_folder_fails_verify_and_is_restored_without_embedding(system, photos):
    system.publish({"article_id": "verify-1", "images": [str(photos[0])]})
    system.publish({"article_id": "verify-2", "images": ["http://127.0.0.1:1/a.jpg"], "price": -1})
    letter(system, "verify-2")
    system.settle()
    records = len(system.log("embeddings.starter"))
    shutil.rmtree(system.home / "milvus")
    failed = system.attempt("verify")
    assert (failed.returncode, "are gone" in failed.stderr) == (1, True)
    assert system.run("verify", "--repair")["ok"]
    assert len(system.log("embeddings.starter")) == records
    assert system.run("trace", "verify-1")["verdict"] == "verify-1 is onboarded, and is in every store"
    assert "router refused an event (price:" in system.run("trace", "verify-2")["verdict"]
    assert "no trace" in system.attempt("trace", "verify-3").stderr
