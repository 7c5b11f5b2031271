import csv
import io
import json
import os
import random
import signal
import subprocess
import threading
import time
from datetime import date, timedelta

import psutil
import pytest

from benchmarks.system import PREFIX, eventually
from tests.support import write_catalog

SCORERS = ("size", "season")
TIGHT, TRUE, NEW, GONE = "=size/tight <b>", "size-true", "size-new", "size-gone"


def history(article_id, small, chance):
    for _ in range(120):
        event = {
            "article_id": article_id,
            "occurred_at": str(date(2025, 1, 1) + timedelta(chance.randrange(600))),
        }
        yield event | {"kind": "sale"}
        if fit := chance.choices(["too_small", "too_large", None], [small, 0.05, 0.95 - small])[0]:
            yield event | {"kind": "return", "fit": fit}


@pytest.fixture(scope="module")
def fitted(system, photos, tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("size"), random.Random(0)
    articles = [
        {"article_id": name, "title": name, "images": [str(photo)], "attributes": {"Category": "Size test"}}
        for name, photo in zip((TIGHT, TRUE, NEW, GONE), photos, strict=False)
    ]
    system.run("onboard", write_catalog(folder / "catalog.jsonl", articles), "--wait")
    shares = {TIGHT: 0.6, TRUE: 0.04, GONE: 0.05} | {f"size-unseen-{n}": 0.06 for n in range(30)}
    events = [event for name, small in shares.items() for event in history(name, small, chance)]
    system.run("feedback", write_catalog(folder / "feedback.jsonl", events), "--wait")
    (folder / "categories.csv").write_text(
        "Item ID;Product Type\n'size-unseen-1;Size test\nsize-unseen-2;;too;long\n"
    )
    assert "line 3" in system.attempt("size", "fit", "--categories", folder / "categories.csv").stderr
    system.run("season", "fit")


def test_the_command_the_topic_the_api_and_the_export_agree(system, web, fitted):
    ids = [TIGHT, TRUE, NEW, "size-unseen-0"]
    *shown, unknown = system.run("size", "show", *ids, "size-never-heard-of-\udcff")
    published = system.in_topic("scores.size")
    assert (
        shown
        == [published[name] for name in ids]
        == [web.get(f"size/articles/{name}").json() for name in ids]
    )
    assert [(score["flag"], score["buyers"]) for score in shown] == [
        ("too_small", 120),
        (None, 120),
        (None, 0),
        (None, 120),
    ]
    assert (shown[2]["category"], shown[3]["prior"]) == ("Size test", "shop")
    assert {name for name, value in unknown.items() if value is not None} == {"article_id"}
    assert published["size-unseen-1"]["category"] == "Size test"
    assert shown[0] in web.get("size/flags").json()
    exported = system.attempt("size", "export").stdout
    assert exported.splitlines() == web.get("size/flags.csv").content.decode().splitlines()
    assert [f"'{TIGHT}", f"'{TIGHT}", "Size test", "too_small"] in [
        row[:4] for row in csv.reader(io.StringIO(exported))
    ]


def test_a_withdrawn_article_loses_its_score_although_it_has_feedback(system, web, fitted):
    assert web.get(f"size/articles/{GONE}").status_code == 200
    system.run("withdraw", GONE, "--wait")
    refused = system.attempt("size", "show", GONE)
    assert (refused.returncode, "withdrawn" in refused.stderr) == (1, True)
    eventually(lambda: web.get(f"size/articles/{GONE}").status_code == 404)


def test_the_page_says_why_an_article_is_flagged(page, web, fitted):
    page.goto(f"/#/article?id={TIGHT.replace('=', '%3D')}")
    section = page.locator("section", has=page.get_by_role("heading", name="Size", exact=True))
    assert web.get(f"size/articles/{TIGHT}").json()["reason"] in section.inner_text()
    assert section.locator(".gauge.flagged").count() == 1


def test_kill_9_and_rebalances_give_the_scores_of_an_undisturbed_run(system, fitted):
    chance, names = random.Random(1), [str(number) for number in range(24)]
    events = [event for name in names for event in history(name, chance.uniform(0, 0.35), chance)]
    chance.shuffle(events)
    hurry = threading.Event()

    def publish(run, pause):
        for place, event in enumerate(events):
            system.producer.produce(
                f"{PREFIX}feedback", json.dumps(event | {"article_id": run + event["article_id"]})
            )
            hurry.wait(pause if place < 0.9 * len(events) else 9999 * pause)
        system.producer.flush()

    def scores(scorer, run):
        published = system.in_topic(f"scores.{scorer}")
        return [published.get(run + name, {}) | {"article_id": None} for name in names]

    def buyers(run):
        return sum(score.get("buyers", 0) for score in scores("size", run))

    publish("calm-", 0)
    eventually(lambda: buyers("calm-") == 120 * len(names), every=0.3)
    publisher = threading.Thread(target=publish, args=["rough-", 0.03])
    publisher.start()
    replicas = [system.spawn("run", scorer, stderr=subprocess.PIPE) for scorer in SCORERS]
    try:
        for replica in replicas:
            assert any('"consuming"' in line for line in replica.stderr)
        for scorer in SCORERS:
            process = psutil.Process(system.pids()[scorer])
            assert sum(each.status == "LISTEN" for each in process.net_connections()) == 1  # its metrics
            os.kill(process.pid, signal.SIGKILL)
        time.sleep(1)
        assert 0 < buyers("rough-") < 120 * len(names)
        hurry.set()
    finally:
        hurry.set()
        publisher.join()
        for replica in replicas:
            replica.terminate()
    assert [replica.communicate() and replica.returncode for replica in replicas] == [0, 0]
    system.settle()
    for scorer in SCORERS:
        shown = system.run(scorer, "show", *(f"calm-{name}" for name in names))
        assert (
            scores(scorer, "rough-")
            == scores(scorer, "calm-")
            == [each | {"article_id": None} for each in shown]
        )
    assert {score["flag"] for score in scores("size", "rough-")} >= {"too_small", None}
