import csv
import io

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from benchmarks.season.simulation import rows, true_curve
from benchmarks.system import eventually
from tests.support import write_catalog

CATEGORY = "=Swim <b>wear</b>"
SOLD = {f"season-{number}": kind for number, kind in enumerate(["summer", "winter", "wedding", "basic"] * 3)}
SOLD["season/no photo"] = "winter"
NEW = "season-new"
OUTLOOK = {"from": "2025-03-03", "lead_weeks": 6}


def sales_file(path, kinds):
    rates = [200 * 52 * np.tile(true_curve(kind, 0), 2) for kind in kinds.values()]
    units = np.random.default_rng(0).poisson(rates)
    rows(list(kinds), "sale", units, units > 0).with_columns(pl.col("occurred_at").dt.date()).write_csv(path)
    return path


@pytest.fixture(scope="module", autouse=True)
def fitted(system, photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("season")
    events = [
        {
            "article_id": each,
            "title": each.title(),
            "images": [str(photo)],
            "attributes": {"Product Type": CATEGORY if SOLD.get(each) == "summer" else "season test"},
        }
        for each, photo in zip([*list(SOLD)[:-1], NEW], photos, strict=False)
    ]
    system.run("onboard", write_catalog(folder / "catalog.jsonl", events), "--wait")
    system.run("feedback", sales_file(folder / "sales.csv", SOLD), "--wait")
    return system.run("season", "fit")


def test_the_command_the_topic_and_the_api_give_the_same_curves(system, web, fitted):
    ids = ["season-0", "season/no photo", NEW]
    summer, winter, new, unknown = shown = system.run("season", "show", *ids, "season-unknown")
    assert fitted["with_photos"] >= 12
    assert abs(summer["peak"] - 27) <= 2
    assert winter["start"] > 40 > 15 > winter["end"]
    assert (len(new["curve"]), new["units"], unknown["curve"]) == (52, 0, None)
    streamed = system.in_topic("scores.season")
    for each in shown[:3]:
        assert streamed[each["article_id"]]["curve"] == pytest.approx(each["curve"], abs=1e-4)
        assert web.get(f"season/articles/{each['article_id']}").json() == streamed[each["article_id"]]
    assert web.get("season/articles/it's unknown").status_code == 404


def test_feedback_after_the_fit_gives_a_curve_without_another_fit(system, web, tmp_path):
    system.run("feedback", sales_file(tmp_path / "more.csv", {"season-later": "wedding"}), "--wait")
    eventually(lambda: web.get("season/articles/season-later").json().get("pattern") == "two_peaks")


def test_the_export_gives_the_week_to_order_by_and_no_formula(system, web):
    exported = system.attempt("season", "export", "--from", "2025-03-03", "--lead-weeks", 6).stdout
    assert web.get("season/starts.csv", params=OUTLOOK).text.splitlines() == exported.splitlines()
    swimwear = [row for row in csv.DictReader(io.StringIO(exported[1:])) if row["category"] == f"'{CATEGORY}"]
    assert sorted(row["article_id"] for row in swimwear) == ["season-0", "season-4", "season-8"]
    for row in swimwear:
        assert abs(int(row["start_week"]) - 18) <= 2
        assert int(row["order_by_week"]) == int(row["start_week"]) - 6
    listed = web.get("season/starts/articles", params=OUTLOOK | {"category": CATEGORY}).json()
    assert [(each["start"]["article_id"], each["start"]["title"]) for each in listed] == [
        (row["article_id"], row["title"]) for row in swimwear
    ]
    assert web.get("season/starts", params={"from": "9999-12-31"}).status_code == 400


def test_the_articles_page_plots_both_curves(page):
    page.goto("/#/article?id=season-1")
    expect(page.get_by_role("img", name="year's demand").locator(".in-season")).to_have_count(
        2, timeout=30_000
    )
    expect(page.get_by_role("img", name="since launch").locator(".mark").first).to_be_visible()


def test_a_planner_opens_a_category_by_keyboard_on_a_phone_and_downloads_the_starts(page):
    page.set_viewport_size({"width": 380, "height": 800})
    page.goto("/#/planning?weeks=52&lead_weeks=4")
    swimwear = page.locator("details", has_text=CATEGORY)
    swimwear.locator("summary").press("Enter")
    expect(swimwear.locator(".card")).to_have_count(3, timeout=30_000)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV by category").click()
    assert "Swim" in download.value.path().read_text()
