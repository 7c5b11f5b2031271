import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.system import eventually
from infra.embedded.jars import kafka_jars
from schemas.export import FOLDER
from tests.support import assert_stores_agree, embedded, letter, times_embedded, write_catalog

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def metrics(system, service):
    (address,) = [each["metrics"] for each in system.addresses["services"] if each["name"] == service]
    with urllib.request.urlopen(address) as response:
        families = text_string_to_metric_families(response.read().decode())
        samples = (sample for family in families for sample in family.samples)
        return {
            each.name: each.value
            for each in samples
            if each.labels.get("stage", service).split(".")[0] == service
        }


@pytest.fixture(scope="module")
def shop(system, drawn_shop):
    report = system.run("onboard", drawn_shop, "--wait")
    events = [json.loads(line) for line in drawn_shop.read_text().splitlines()]
    assert (report["embedded"], report["dead_letters"]) == (len(events), [])
    return events


def test_wait_returns_with_each_article_once_in_every_store(system, shop):
    topic, times = assert_stores_agree(system), times_embedded(system)
    for event in shop:
        assert times[event["article_id"]] == 1
        assert np.linalg.norm(topic[event["article_id"]]["embedding"]) == pytest.approx(1, abs=1e-5)
    assert system.run("status")["articles"] == len(topic)


def test_real_catalogue_reaches_every_store(system, shared_data):
    assert system.run("onboard", shared_data / "luma" / "catalog.jsonl", "--wait")["embedded"] == 325
    times = times_embedded(system)
    luma = [name for name, record in assert_stores_agree(system).items() if record["source"] == "luma"]
    assert [times[name] for name in luma] == [1] * 325


def test_embed_gives_the_streams_vectors_with_no_server(system, shop, drawn_shop, tmp_path):
    offline = type(system)(tmp_path / "home")
    assert offline.run("embed", drawn_shop, "--out", tmp_path / "out.parquet")["articles"] == len(shop)
    topic = system.in_topic()
    for row in pq.read_table(tmp_path / "out.parquet").to_pylist():
        assert np.dot(row["embedding"], topic[row["article_id"]]["embedding"]) >= 0.99


def test_search_finds_an_article_by_its_photos_and_similar_leaves_it_out(system, shop, drawn_shop):
    article = shop[5]
    hits = system.run("search", *(drawn_shop.parent / image for image in article["images"]), "-k", 5)["hits"]
    assert hits[0]["score"] > 0.99
    assert article["article_id"] in [hit["article_id"] for hit in hits if hit["score"] > 0.99]
    neighbours = system.run("similar", article["article_id"], "-k", 4, "--where", "source=drawn-sample")[
        "hits"
    ]
    topic = system.in_topic()
    own = topic[article["article_id"]]["embedding"]
    exact = sorted((np.dot(own, topic[other["article_id"]]["embedding"]) for other in shop), reverse=True)
    assert [hit["score"] for hit in neighbours] == pytest.approx(exact[1:5], abs=1e-4)


def test_unchanged_photos_never_reach_the_network_again(system, shop, drawn_shop):
    before = metrics(system, "worker")["fashiondna_photos_embedded_total"]
    renamed = write_catalog(
        drawn_shop.with_name("renamed.jsonl"), [event | {"title": "New"} for event in shop]
    )
    assert system.run("onboard", renamed, "--wait")["unchanged"] == len(shop)
    assert metrics(system, "worker")["fashiondna_photos_embedded_total"] == before
    assert assert_stores_agree(system)[shop[0]["article_id"]]["title"] == "New"


def test_an_update_replaces_the_whole_row_and_a_withdrawal_removes_it(system, photos):
    system.publish(
        {"article_id": "changing", "images": [str(photos[0])], "title": "Old", "attributes": {"a": 1}}
    )
    first = embedded(system, "changing")
    system.publish({"article_id": "changing", "images": [str(photos[9])]})
    system.settle()
    assert assert_stores_agree(system)["changing"]["embedding"] != first["embedding"]
    assert [row["title"] for row in system.in_index() if row["article_id"] == "changing"] == [""]
    assert system.run("withdraw", "changing", "never-seen", "--wait")["withdrawn"] == 2
    assert "changing" not in assert_stores_agree(system)
    failure = system.attempt("similar", "changing")
    assert failure.returncode == 1
    assert re.fullmatch(r"error: no article 'changing' is searchable.*\n", failure.stderr)


def test_the_highest_revision_wins_whatever_the_order_of_arrival(system, photos, tmp_path):
    def dated(article_id, day, **fields):
        return {
            "article_id": article_id,
            "images": [str(photos[1])],
            "updated_at": f"2024-01-0{day}T00:00Z",
            **fields,
        }

    system.publish(dated("late", 2, title="newer"), dated("late", 1, title="older"))
    system.publish(dated("gone", 2, withdrawn=True), dated("gone", 1))
    system.publish(dated("back", 2), dated("back", 1, withdrawn=True))
    system.settle()
    stale = write_catalog(tmp_path / "stale.jsonl", [dated("late", 1, title="older")])
    assert system.run("onboard", stale, "--wait")["superseded"] == 1
    topic = assert_stores_agree(system)
    assert (topic["late"]["title"], "gone" in topic, "back" in topic) == ("newer", False, True)


def test_a_slow_update_cannot_undo_a_withdrawal_under_another_key(system, photos, host):
    system.publish({"article_id": "slow", "images": [str(photos[2])]}, key="one")
    embedded(system, "slow")
    url = host.serve("/slow.jpg", host.held(photos[3].read_bytes()))
    system.publish({"article_id": "slow", "images": [url]}, key="one")
    eventually(lambda: host.hits)
    system.publish({"article_id": "slow", "withdrawn": True}, key="another")
    eventually(lambda: "slow" not in system.in_topic())
    host.release.set()
    system.settle()
    assert "slow" not in assert_stores_agree(system)


def test_bad_input_becomes_dead_letters_and_the_records_around_it_go_on(system, photos, host, tmp_path):
    good = [str(photos[4])]
    (link := photos[0].with_name("way-out.link")).symlink_to(shutil.copy(photos[0], tmp_path))
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    refused = {
        "images": {},
        "in the future": {"images": good, "updated_at": tomorrow},
        "HTTP 404": {"images": [*good, host.serve("/dead.jpg", (404, {}))]},
        "/page.jpg": {"images": [host.serve("/page.jpg", b"<html>Sorry</html>")]},
        "private address": {"images": [f"http://localhost:{host.port}/private.jpg"]},
        "outside the allowed folders": {"images": [str(link)]},
        "absolute path": {"images": ["ftp://shop.example/a.jpg"]},
        "not found in the object store": {"images": ["store://../run/state.json"]},
    }
    events = [{"article_id": f"bad {reason}", **fields} for reason, fields in refused.items()]
    broken = [b'{"article_id": "cut', b"\xff\xfe", b"[]", None, b"[" * 100_000, b"\x00" * 900_000]
    system.publish(
        {"article_id": "before", "images": good}, *events, *broken, {"article_id": "after", "images": good}
    )
    system.settle()
    listed = system.run("dead-letters", "list")
    for reason, event in zip(refused, events, strict=True):
        (found,) = [each for each in listed if each["article_id"] == event["article_id"]]
        assert reason in found["reason"]
        assert json.loads(found["event"])["article_id"] == event["article_id"]
    nameless = [each for each in listed if each["article_id"] is None and each["stage"] == "router"]
    assert len(nameless) == len(broken)
    assert (nameless[0]["event"], nameless[0]["reason"][:12]) == ('{"article_id": "cut', "invalid JSON")
    assert host.hits["/private.jpg"] == 0
    topic = system.in_topic()
    assert {"before", "after"} <= topic.keys()
    assert not [name for name in topic if name.startswith("bad ")]
    assert metrics(system, "router")["fashiondna_dead_letters_total"] >= len(broken)


def test_a_broken_update_leaves_the_good_version(system, photos, host):
    system.publish({"article_id": "kept", "images": [str(photos[5])], "title": "good"})
    system.publish({"article_id": "kept", "images": [host.serve("/gone.jpg", (410, {}))], "title": "broken"})
    assert "HTTP 410" in letter(system, "kept")["reason"]
    assert embedded(system, "kept")["title"] == "good"


def test_users_text_stays_text_in_filters_and_stores(system, photos, tmp_path):
    tricky = "x\") or (true \\ ' größe 👗"
    attributes = {tricky: [tricky, "two\nlines"], "size": [38, 40.5]}
    events = [
        {"article_id": name, "images": [str(photos[6])], "attributes": attributes}
        for name in (tricky, "twin")
    ]
    system.run("onboard", write_catalog(tmp_path / "tricky.jsonl", events), "--wait")
    for conditions in ([f"{tricky}={tricky}"], [f"{tricky}=two\nlines", "size=1", "size=40.5"]):
        found = system.run("similar", tricky, *(f"--where={each}" for each in conditions))
        assert [hit["article_id"] for hit in found["hits"]] == ["twin"]
    assert system.run("similar", "twin", "--where", "size=38", "--where", f"colour={tricky}")["hits"] == []
    system.run("withdraw", tricky, "--wait")
    assert {tricky, "twin"} & assert_stores_agree(system).keys() == {"twin"}


def test_the_documented_python_program_reads_all_three(system, photos, host):
    command = [
        sys.executable,
        EXAMPLES / "publish_and_read.py",
        "from-python",
        host.serve("/p", photos[7].read_bytes()),
    ]
    found = json.loads(subprocess.check_output(command, env=system.env))
    assert len(found["from_topic"]) == 128
    assert found["from_topic"] == found["from_milvus"] == found["from_lake"]


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK to compile the example")
def test_the_documented_java_program_publishes_and_reads(system, photos, settings):
    jars = [str(jar) for jar in kafka_jars(settings) if jar.name.startswith(("kafka-clients", "slf4j-api"))]
    java = Path(shutil.which("javac")).resolve().with_name("java")
    event = json.dumps({"article_id": "from-java", "images": [str(photos[8])]})
    arguments = [EXAMPLES / "PublishAndRead.java", system.addresses["kafka"], "from-java", event]
    record = json.loads(subprocess.check_output([java, "-cp", os.pathsep.join(jars), *arguments]))
    assert record == system.in_topic()["from-java"]


@pytest.mark.parametrize("topic", ["accepted", "articles", "embeddings.starter", "models", "dead-letters"])
def test_records_match_the_published_json_schemas(system, shop, topic):
    system.publish(b"not JSON")
    schema = json.loads((FOLDER / f"{topic.partition('.')[0]}.json").read_text())
    for record in list(eventually(lambda: system.in_topic(topic)).values())[:20]:
        jsonschema.validate(record, schema)


def test_every_service_has_metrics(system, shop):
    for service in ("router", "intake", "worker", "indexer", "lake"):
        found = metrics(system, service)
        assert found["fashiondna_records_total"] == found["fashiondna_batch_records_sum"] >= len(shop)
        assert found["fashiondna_latency_seconds_sum"] > 0
        assert "fashiondna_dead_letters_total" in found
        eventually(lambda service=service: metrics(system, service)["fashiondna_lag_records"] == 0)


def test_every_socket_is_on_loopback(system, shop):
    processes = [psutil.Process(pid) for pid in system.pids().values()]
    sockets = [each for process in processes for each in process.net_connections()]
    assert len([each for each in sockets if each.status == "LISTEN"]) >= len(processes)
    addresses = {address.ip for each in sockets for address in (each.laddr, each.raddr) if address}
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1"}
