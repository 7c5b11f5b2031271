import json
import os
import shutil
import signal
import subprocess
import time

import pyarrow.parquet as pq
import pytest

from benchmarks.system import System, eventually
from infra.stores.objects import digest, rendition_key
from tests.support import embedded, times_embedded, write_catalog


def export(path, photos, source, numbers):
    events = [
        {"article_id": f"{source}-{n}", "images": [str(photos[n % len(photos)])], "source": source}
        for n in numbers
    ]
    return write_catalog(path, events)


def numbers_in(system, source):
    return sorted(
        int(name.rpartition("-")[2])
        for name, record in system.in_topic().items()
        if record["source"] == source
    )


def test_a_photo_folder_gives_an_article_a_photo(system, photos, tmp_path):
    for name in ("robe d'été.jpg", "007.JPG"):
        shutil.copy(photos[0], tmp_path / name)
    assert system.run("onboard", tmp_path, "--wait")["embedded"] == 2
    assert {"robe d'été", "007"} <= system.in_topic().keys()


def test_bad_rows_are_dead_letters_with_their_line(system, photos, tmp_path):
    catalog = export(tmp_path / "c.jsonl", photos, "rows", [1])
    catalog.write_text("{oops\n" + catalog.read_text())
    report = system.run("onboard", catalog, "--wait")
    assert (report["embedded"], report["dead_letters"][0]["reason"][:7]) == (1, "line 1:")
    assert "{oops" in [each["event"].strip() for each in system.run("dead-letters", "list")]


def test_sync_withdraws_only_its_own_sources_older_articles(system, photos, tmp_path):
    system.run("onboard", export(tmp_path / "other.jsonl", photos, "bystander", [0]), "--wait")
    system.run("onboard", export(tmp_path / "monday.jsonl", photos, "nightly", range(10)), "--wait")
    tuesday = export(tmp_path / "tuesday.jsonl", photos, "nightly", range(8))
    with tuesday.open("a") as file:
        file.write('{"article_id": "nightly-8", "price": "broken"}\n')
    time.sleep(0.02)  # file times are coarse
    system.publish({"article_id": "nightly-20", "images": [str(photos[0])], "source": "nightly"})
    embedded(system, "nightly-20")
    assert system.run("onboard", tuesday, "--sync", "--wait")["withdrawn"] == 1
    assert numbers_in(system, "nightly") == [*range(9), 20]
    assert numbers_in(system, "bystander") == [0]

    cut_off = export(tmp_path / "wednesday.jsonl", photos, "nightly", range(2))
    refusal = system.attempt("onboard", cut_off, "--sync", "--wait")
    assert (refusal.returncode, "withdraw 8 of this source's 10" in refusal.stderr) == (1, True)
    planned = system.attempt("onboard", cut_off, "--sync", "--dry-run").stdout.splitlines()
    assert sum(json.loads(line).get("withdrawn", False) for line in planned) == 8
    assert len(numbers_in(system, "nightly")) == 10
    system.run("onboard", cut_off, "--sync", "--yes", "--wait")
    assert numbers_in(system, "nightly") == [0, 1]


def test_a_synced_export_outranks_what_came_before_it_and_nothing_after(system, photos, tmp_path):
    def sync(day, *numbers):
        row = {"images": [str(photos[0])], "source": "dated", "updated_at": "2020-01-01T00:00Z"}
        catalog = write_catalog(tmp_path / "c.jsonl", [row | {"article_id": f"dated-{n}"} for n in numbers])
        system.run("onboard", catalog, "--sync", "--yes", "--wait", "--exported-at", f"2024-01-0{day}")
        return numbers_in(system, "dated")

    assert [sync(1, 1, 2, 3), sync(2, 1, 3)] == [[1, 2, 3], [1, 3]]
    system.run("withdraw", "dated-3", "--wait")
    assert sync(3, 1, 2, 3) == [1, 2]


def test_a_damaged_rendition_is_made_again_by_the_next_import(system, photos, tmp_path):
    catalog = write_catalog(tmp_path / "c.jsonl", [{"article_id": "damaged", "images": [str(photos[0])]}])
    rendition = system.home / "store" / rendition_key("damaged", digest(photos[0].read_bytes()))
    rendition.parent.mkdir(parents=True)
    rendition.write_bytes(b"\xff\xd8\xff cut short")
    assert "damaged" in system.run("onboard", catalog, "--wait")["dead_letters"][0]["reason"]
    assert system.run("onboard", catalog, "--wait")["embedded"] == 1
    assert [
        each["superseded"] for each in system.run("dead-letters", "list") if each["article_id"] == "damaged"
    ] == [True]


def test_embed_writes_each_articles_winning_event_only(tmp_path, photos):
    def event(name, **fields):
        return {"article_id": name, "images": [str(photos[0])], **fields}

    stale = event("b", withdrawn=True, updated_at="2020-01-01T00:00Z")
    events = [event("z"), event("z"), event("gone"), event("gone", withdrawn=True), event("b", url=""), stale]
    System(tmp_path / "home").run(
        "embed", write_catalog(tmp_path / "c.jsonl", events), "--out", tmp_path / "o"
    )
    assert pq.read_table(tmp_path / "o")["article_id"].to_pylist() == ["z", "b"]


def test_an_import_stays_just_ahead_of_a_stalled_worker_and_can_be_resumed(system, photos, tmp_path):
    catalog = export(tmp_path / "long.jsonl", photos[:4], "long", range(1500))
    importing = system.spawn("onboard", catalog, stdout=subprocess.DEVNULL)
    eventually(lambda: len(numbers_in(system, "long")) > 150)
    os.kill(system.pids()["worker"], signal.SIGSTOP)
    time.sleep(2)
    importing.kill()
    importing.wait()
    published = sum(b'"long-' in (message.value() or b"") for message in system.log("onboarding"))
    os.kill(system.pids()["worker"], signal.SIGCONT)
    assert published < 1500
    assert system.run("onboard", catalog, "--resume", "--wait")["published"] < 1500 - 100
    assert numbers_in(system, "long") == list(range(1500))
    assert times_embedded(system)["long-0"] == 1


def test_dry_run_needs_no_server_and_fetches_nothing(tmp_path, host):
    event = {"article_id": "a", "images": [host.serve("/a.jpg", b"")]}
    result = System(tmp_path / "home").attempt(
        "onboard", write_catalog(tmp_path / "c.jsonl", [event]), "--dry-run"
    )
    assert (json.loads(result.stdout), host.hits.total()) == (event, 0)


def test_embed_skips_bad_articles_and_reads_urls(tmp_path, host, photos):
    images = {
        "web": host.serve("/a", photos[0].read_bytes()),
        "dead": host.serve("/b", (404, {})),
        "lost": "no.jpg",
    }
    catalog = write_catalog(
        tmp_path / "c.jsonl", [{"article_id": name, "images": [at]} for name, at in images.items()]
    )
    report = System(tmp_path / "home", allowed_photo_hosts="127.0.0.1").run(
        "embed", catalog, "--out", tmp_path / "o"
    )
    assert (report["articles"], [each["article_id"] for each in report["failed"]]) == (1, ["dead", "lost"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["status"], "fashiondna up"),
        (["similar", "a", "--where", "red"], "NAME=VALUE"),
        (["similar", "a", "-k", "0"], "-k"),
        (["onboard", "nowhere.csv", "--dry-run"], "nowhere.csv"),
        (["embed", "{shop}", "--out", "{home}/o", "--model", "v9"], "v9"),
        (["embed", "{shop}", "--out", "{home}/o", "--engine", "steam"], "steam"),
        (["run", "nothing"], "router"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(tmp_path, drawn_shop, arguments, cause):
    result = System(tmp_path).attempt(*(each.format(shop=drawn_shop, home=tmp_path) for each in arguments))
    assert (result.returncode != 0, result.stdout, result.stderr.count("\n")) == (True, "", 1)
    assert cause in result.stderr
