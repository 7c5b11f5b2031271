import csv
import io
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.system import eventually
from consumers.design import archive
from consumers.design.nightly import Nightly
from consumers.design.nights import NIGHTS, OUTBOX
from infra.kafka.cluster import Kafka
from infra.service import Context
from infra.settings import Settings
from tests.design_shop import blouses, likes, ratings, run
from tests.support import write_catalog

SEGMENT, CATEGORY, HOSTILE = "design-bold", "Design blouses", '=cmd|"<img src=x onerror=alert(1)>"'
SHOP = blouses(24, "design/", category=CATEGORY, trim=HOSTILE)


@pytest.fixture(scope="module")
def bred(system, photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("design")
    articles = [
        {"article_id": name, "images": [str(photo)], "attributes": design}
        for (name, design), photo in zip(SHOP.items(), photos[1::2], strict=False)
    ]
    system.run("onboard", write_catalog(folder / "catalog.jsonl", articles), "--wait")
    events = ratings(SHOP, likes("Red", "Silk"), segment=SEGMENT)
    events = [each | {"occurred_at": each["occurred_at"].isoformat()} for each in events]
    system.run("feedback", write_catalog(folder / "feedback.jsonl", events), "--wait")
    return system.run("design", "run", "--segment", SEGMENT, "--from", "2015-01-01", "-n", 4)


def test_a_run_reaches_the_lake_the_topic_and_the_exports(system, web, bred):
    best = bred["proposals"][0]
    assert (best["attributes"]["Color"], best["attributes"]["fabric"]) == (["Red"], ["Silk"])
    assert set(best["parents"]) <= SHOP.keys() and best["reasons"]
    assert system.in_topic("designs")[best["proposal_id"]]["attributes"] == best["attributes"]
    sheet = web.get(f"design/runs/{bred['run_id']}/csv").content.decode("utf-8-sig")
    assert [row["trim"] for row in csv.DictReader(io.StringIO(sheet))] == [f"'{HOSTILE}"] * 4
    brief = web.get(f"design/runs/{bred['run_id']}/brief").text
    assert "data:image/jpeg" in brief and "<img src=x" not in brief


def test_bad_requests_name_their_cause(web, bred):
    assert "unknown segment '--help'" in web.post("design/runs", json={"segment": "--help"}).json()["detail"]
    verdict = f"design/runs/{bred['run_id']}/proposals/{bred['proposals'][0]['proposal_id']}/verdict"
    assert "no gene 'hat'" in web.put(verdict, json={"verdict": "edited", "changes": {"hat": ["x"]}}).text
    assert (
        "changes nothing" in web.put(verdict, json={"verdict": "edited", "changes": {"colour": ["Red"]}}).text
    )
    assert web.put("design/parents/nobody", json={"mark": "struck"}).status_code == 404
    assert web.get("design/runs/' OR 1=1").status_code == 404


def test_designers_steer_the_next_generation_from_the_page(page, bred):
    page.goto(f"/#/design?run={bred['run_id']}")
    first, second = (page.get_by_label(f"Proposal {rank}") for rank in (1, 2))
    expect(first).to_contain_text(HOSTILE)
    first.get_by_role("button", name="Edit").click()
    page.get_by_role("dialog").get_by_label("pattern").fill("Paisley")
    page.keyboard.press("Enter")
    expect(first).to_contain_text("edited")
    second.get_by_role("button", name="Accept").click()
    second.get_by_role("button", name="Undo").click()
    second.get_by_role("button", name="Reject").click()
    page.get_by_role("dialog").get_by_role("button", name="Reject").click()
    expect(second).to_contain_text("rejected")

    page.get_by_role("link", name="Rules").click()
    locks = page.get_by_label("Locked genes")
    locks.get_by_label("Attribute").select_option("Neck Line")
    locks.get_by_label("Value").fill("Boat")
    locks.get_by_label("Only in the category").fill(CATEGORY)
    locks.get_by_role("button", name="Add").click()
    expect(locks).to_contain_text(f"Neck Line Boat, in {CATEGORY}")

    page.goto(f"/#/design?tab=breed&segment={SEGMENT}")
    expect(page.locator("form.filters").get_by_label("Segment")).to_have_value(SEGMENT)
    page.get_by_role("button", name="Rank candidates").click()
    fittest = page.get_by_role("button", name="Choose design/").first
    fittest.click(timeout=120_000)
    expect(fittest).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="Breed", exact=True).click()
    child = page.locator(".proposal", has_text="generation 2").first
    expect(child.locator("h2")).to_contain_text("Boat", timeout=120_000)
    child.get_by_role("button", name="Lineage").click()
    expect(page.get_by_role("dialog")).to_contain_text(bred["proposals"][0]["proposal_id"])
    expect(page.get_by_role("dialog")).to_contain_text("Paisley")


def test_replicas_make_up_a_night_once_and_send_what_a_killed_run_left(system, web, bred, monkeypatch):
    for name, value in system.env.items():
        monkeypatch.setenv(name, value)
    settings, rules = Settings(), web.get("design/rules").json()
    stranded = archive.store(settings, run(settings, SEGMENT, "jan", rules={"proposals": 1}))[0]
    store = Path(settings.store_location)
    os.utime(store / OUTBOX / stranded.run.run_id, (0, 0))
    web.put(
        "design/rules", json=rules | {"nightly": [{"segment": SEGMENT, "season": "winter"}]}
    ).raise_for_status()
    replicas = [Nightly(Context(settings, Kafka(settings))) for _ in range(3)]
    for done in (store / NIGHTS).glob("*.done"):
        done.unlink()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda replica: replica.look(threading.Event()), replicas))
    (done,) = eventually(lambda: list((store / NIGHTS).glob("*.done")))
    web.put("design/rules", json=rules)
    (nightly,) = [each for each in archive.list_runs(settings) if each["season"] == "winter"]
    assert f"{nightly['night']}.done" == done.name
    assert {nightly["run_id"], stranded.run.run_id} <= {
        each["run"]["run_id"] for each in system.in_topic("designs").values()
    }
