"""What months of running need."""

import json
import os

import pytest
from deltalake import DeltaTable

from benchmarks.system import System, eventually
from infra import logs
from infra.errors import FashionDNAError
from infra.kafka.reading import read_topic
from infra.kafka.records import Output
from infra.kafka.switch import read_switch
from infra.service import Context
from infra.stores.index import Index
from infra.stores.lake import open_table
from infra.stores.objects import Objects, renditions_of
from pipeline.intake.stage import Intake
from pipeline.router import accept
from schemas import tables, topics
from tests.support import running


def test_a_withdrawn_articles_photos_go_once_their_time_has_come_and_no_others(context, photos):
    kafka, objects = context.kafka, Objects(context.settings)

    def run_intake(days, events, until):
        changed = {"withdrawn_photo_days": days, "allowed_photo_folders": [photos[0].parent]}
        with running(context, Intake(Context(context.settings.model_copy(update=changed), kafka))):
            for event in events:
                count = len(list(read_topic(kafka, topics.ARTICLES)))
                kafka.publish([accept(json.dumps(event).encode(), f"{count + 1:017}-0000-{count:016}")])
                eventually(lambda: len(list(read_topic(kafka, topics.ARTICLES))) > count)  # noqa: B023
            eventually(until)

    def with_photos():
        return [key for key in ("gone", "back", "kept") if list(objects.ages(renditions_of(key)))]

    gone, back, kept = ({"article_id": key, "images": [str(photos[0])]} for key in ("gone", "back", "kept"))
    withdrawn = {"withdrawn": True}
    run_intake(7, [gone, back, kept, gone | withdrawn, back | withdrawn, back], until=with_photos)
    assert with_photos() == ["gone", "back", "kept"]
    run_intake(0, [], until=lambda: "gone" not in with_photos())
    assert with_photos() == ["back", "kept"]


def test_each_store_of_a_newer_format_is_refused(context):
    settings, kafka = context.settings, context.kafka
    index, objects = Index(settings, "v"), Objects(settings)
    openers = [
        lambda: read_switch(kafka),
        index.open,
        objects.check_format,
        lambda: open_table(settings, tables.FEEDBACK),
    ]
    for open_store in openers:
        open_store()

    newer = {"fashiondna.format": "2"}
    kafka.publish([Output(topics.MODELS, topics.SWITCH_KEY, b'{"format": 2, "live": {"unheard": "of"}}')])
    index._call("alter_collection_properties", newer)
    objects.put("format", b"2")
    DeltaTable(f"{settings.lake_location}/feedback").alter.set_table_properties(
        newer, raise_if_not_exists=False
    )
    for open_store in openers:
        with pytest.raises(FashionDNAError, match="has format 2, and this release reads up to 1"):
            open_store()


def test_a_log_is_rotated_while_its_writer_keeps_it_open(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "LOG_BYTES", 10)
    with (tmp_path / "worker.log").open("ab", buffering=0) as log:
        for line in (b"the first long line\n", b"the second long line\n", b"short\n"):
            log.write(line)
            logs.rotate_logs(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "worker.log": "short\n",
        "worker.log.1": "the second long line\n",
    }


def test_doctor_passes_a_running_system(system):
    checks = json.loads(system.attempt("doctor", "--json").stdout)["checks"]
    assert [
        check for check in checks if not check["ok"] and check["name"] != "folders"
    ] == []  # the disk may be full


def test_doctor_names_every_fault_and_fails(tmp_path):
    (tmp_path / "file").touch()
    broken = System(tmp_path / "home", kafak="typo:9092", engine="steam", store=os.fspath(tmp_path / "file"))
    result = broken.attempt("doctor", "--json")
    failed = {
        check["name"]: check["detail"] for check in json.loads(result.stdout)["checks"] if not check["ok"]
    }
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert failed.keys() >= {"settings", "engine", "store"}
    assert "did you mean FASHIONDNA_KAFKA?" in failed["settings"]
