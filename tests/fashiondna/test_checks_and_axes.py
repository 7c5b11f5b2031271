"""Through the commands, the API and the page, on drawn articles in red and blue with attributes of their own."""

import csv
import json
import re
from random import Random

import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.checks.copies import altered
from benchmarks.system import eventually
from consumers.checks.fit import refit
from consumers.checks.looks import Looks
from infra.settings import Settings
from producers.sample_shop.drawing import PATTERNS, Design, draw_view
from producers.sample_shop.garments import GARMENTS
from tests.support import write_catalog

TINTS = {"red": (170, 20, 30), "<i>blue</i>": (20, 70, 200)}
RED, BLUE = TINTS
COPY, TITLE = "tinted/copy #1", "=1+1 <img src=x onerror=alert(1)>"
OURS = ("--where", "source=tinted")


@pytest.fixture(scope="module", autouse=True)
def shop(system, tmp_path_factory):
    """`tinted/0/red` claims to be blue, and `tinted/1/red` has a copy."""
    folder, chance, events = tmp_path_factory.mktemp("tinted"), Random(5), []
    for style in range(10):
        design = Design(GARMENTS[style % len(GARMENTS)], PATTERNS[style % len(PATTERNS)], 30 + style, 1, 1)
        for tint, name in zip(TINTS, ("red", "blue"), strict=True):
            draw_view(design, TINTS[tint], True, chance).save(folder / f"{style}-{name}.jpg")
            attributes = {"tint": tint if style else BLUE, "half": "ab"[style % 2]}
            events.append(
                {
                    "article_id": f"tinted/{style}/{name}",
                    "images": [f"{style}-{name}.jpg"],
                    "attributes": attributes,
                }
            )
    (folder / "copy.jpg").write_bytes(altered((folder / "1-red.jpg").read_bytes(), chance))
    events.append(events[2] | {"article_id": COPY, "images": ["copy.jpg"]})
    events = [event | {"source": "tinted", "title": TITLE} for event in events]
    system.run("onboard", write_catalog(folder / "catalog.jsonl", events), "--wait")
    system.run("checks", "fit")


def open_on_topic(system, article_id):
    return [tag["name"] for tag in system.in_topic("checks").get(article_id, {"tags": []})["tags"]]


def test_the_copy_is_reported_and_no_colourway_is(system):
    report = system.run("checks", "duplicates")
    assert [group for group in report["groups"] if group[0].startswith("tinted/")] == [["tinted/1/red", COPY]]


def test_a_wrong_tag_is_reported_until_staff_correct_it(system, web, tmp_path):
    report = system.run("checks", "tags", "--csv", tmp_path / "tags.csv")["findings"]
    (finding,) = [each for each in report if (each["name"], each["problem"]) == ("tint", "doubtful")]
    assert (finding["article_id"], finding["suggestions"][0]["value"]) == ("tinted/0/red", RED)
    rows = csv.DictReader((tmp_path / "tags.csv").read_text("utf-8-sig").splitlines())
    assert {row["title"] for row in rows if row["article_id"] == "tinted/0/red"} == {f"'{TITLE}"}
    eventually(lambda: "tint" in open_on_topic(system, "tinted/0/red"))

    assert "tinted/0/red,tint,doubtful" in web.get("checks/doubtful.csv").text
    about = web.get("checks/articles/tinted/0/red").json()["items"]
    assert "tint" in [each["finding"].get("name") for each in about]

    assert not system.attempt("checks", "correct", "tinted/0/red", "Tint=red").returncode
    (made,) = [
        each for each in system.in_topic("decisions").values() if each["subject"] == ["tinted/0/red", "tint"]
    ]
    assert (made["kind"], made["verdict"], made["details"]["values"]) == ("tag", "corrected", [RED])
    assert "tint" in Looks.from_bytes(refit(Settings(home=system.home), "starter")).values
    assert "tinted/0/red,tint,corrected,red" in web.get("checks/decisions.csv").text
    eventually(lambda: "tint" not in open_on_topic(system, "tinted/0/red"))
    web.delete("checks/decisions/tag", params={"subject": made["subject"]}).raise_for_status()
    eventually(lambda: "tint" in open_on_topic(system, "tinted/0/red"))


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("checks/decisions/tag", {"article_id": "nobody", "name": "tint", "values": []}, 404, "nobody"),
        ("checks/decisions/tag", {"article_id": COPY, "name": " ", "values": []}, 422, "name"),
        ("checks/decisions/duplicate", {"article_ids": [COPY, COPY], "same": True}, 400, "two different"),
        ("axes", {"name": "typo", "to": [["Tint", "Red"]]}, 400, "there is tint=red"),
        ("axes", {"name": "endless", "to": []}, 422, "to"),
        ("axes/sort?axis=unheard", {}, 404, "unheard"),
        # Half an emoji, as a program that cuts text by UTF-16 units sends it.
        ("axes", {"name": "cut", "to": [["tint", "\ud83d"]]}, 422, "unicode"),
        ("axes/sort?axis=unheard", {"article_ids": ["\ud83d"]}, 422, "unicode"),
        ("checks/decisions/tag", {"article_id": "\ud83d", "name": "tint", "values": []}, 422, "unicode"),
        ("checks/decisions/duplicate", {"article_ids": [COPY, "\ud83d"], "same": True}, 422, "unicode"),
    ],
)
def test_a_bad_request_names_its_cause(web, path, body, status, cause):
    answer = web.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)


def test_an_axis_sorts_maps_and_finds_the_other_colourway(system, web, tmp_path):
    assert (
        system.run("axes", "learn", "tint/ed", "--from", f"tint={RED}", "--to", f"tint={BLUE}")["auc"] > 0.85
    )
    order = [each["article_id"] for each in system.run("axes", "sort", "tint/ed", *OURS)["articles"]]
    assert [each.endswith("blue") for each in order] == [False] * 11 + [True] * 10
    assert (
        system.run("axes", "more", "tint/ed", "tinted/3/red", *OURS)["hits"][0]["article_id"]
        == "tinted/3/blue"
    )
    back = web.get(
        "axes/more/tinted/3/blue", params={"axis": "tint/ed", "amount": -1, "where": OURS[1]}
    ).json()
    assert back["hits"][0]["article_id"] == "tinted/3/red"
    drawn = system.run(
        "axes", "map", "tint/ed", "tint/ed", *OURS, "--columns", 2, "--out", tmp_path / "map.png"
    )
    top = min(drawn["cells"], key=lambda cell: cell["row"])
    assert (drawn["total"], top["column"], top["article"]["article_id"][-4:]) == (21, 1, "blue")
    assert Image.open(tmp_path / "map.png").width > 2 * 96


def test_an_axis_is_learnt_and_mapped_in_the_page(page, web):
    web.post(
        "axes", json={"name": "halves", "from": [["half", "a"]], "to": [["half", "b"]]}
    ).raise_for_status()
    page.goto("/#/map?x=halves&where=source%3Dtinted")
    page.get_by_label("Attribute").select_option("tint")
    page.locator(".learning").get_by_label("From").select_option(RED)
    page.locator(".learning").get_by_label("To").last.select_option(BLUE)
    page.get_by_role("button", name="Learn an axis").click()
    page.wait_for_url(lambda address: "at=" in address)  # an earlier axis may have the same ends
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    expect(page.locator(".scale.upwards")).to_have_text(RED + BLUE)
    expect(page.get_by_text("21 articles", exact=True)).to_be_visible()
    page.locator(".cell").first.press("ArrowDown")
    expect(page.locator(".cell:not(:first-child):focus")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_label("Upwards").select_option("")
    expect(page.locator(".view-map .card")).to_have_count(21)
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.goto("/#/article?id=tinted/3/red")
    page.get_by_label("Axis").select_option(f"{RED} to {BLUE}")
    expect(page.locator("section", has_text="Like this, but").get_by_text("tinted/3/blue")).to_be_visible()


def test_a_queue_is_worked_by_keyboard(page, web):
    def place():
        rows = [row for row in web.get("checks/duplicates.csv").text.splitlines() if ",open," in row]
        return [number for number, row in enumerate(rows) if COPY in row]

    # Other tests' articles share photos by the hundred, so the queue is opened at our pair.
    (offset,) = eventually(place)
    page.route(
        re.compile(r"checks/duplicates\?k=\d+$"),
        lambda route: route.continue_(url=f"{route.request.url}&offset={offset}"),
    )
    page.goto("/#/review?queue=duplicates")
    ours = page.locator(".finding").filter(has_text=COPY)
    expect(ours).to_be_focused()
    expect(ours.get_by_role("link", name=TITLE)).to_have_count(2)
    page.keyboard.press("n")
    expect(ours).to_contain_text("Different articles")
    assert COPY not in web.get("checks/duplicates.csv").text
    page.keyboard.press("u")
    expect(ours).not_to_contain_text("Different articles")
    page.keyboard.press("y")
    expect(ours).to_contain_text("The same article")
    assert f"tinted/1/red,{COPY},confirmed" in web.get("checks/duplicates.csv").text


def test_staff_correct_a_tag_on_the_articles_page(page):
    page.goto("/#/article?id=tinted/5/red")
    page.get_by_label("Attribute", exact=True).fill("tint")
    page.get_by_label("Right value").focus()
    page.get_by_label("Right value").fill("red | wine")
    page.keyboard.press("Enter")
    decisions = page.get_by_role("list", name="Decisions")
    expect(decisions).to_have_text(re.compile("tint: corrected to red, wine"))
    decisions.get_by_role("button", name="Undo").click()
    expect(decisions).to_have_count(0)
