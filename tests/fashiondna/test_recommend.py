"""Through the commands, the API and the page, on a running system."""

import csv
import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.system import System, eventually
from tests.support import write_catalog

LABELS = ("rec-north", "rec-south")
KINDS = ("rec-top", "rec-skirt", "rec-shoe")
# The first customers have made one round of purchases. The others' later rounds show what follows that.
CUSTOMERS, ONE_ROUND = 400, 40
MARKUP = "<b>rec</b>"


def article(label, kind, number):
    return f"{label}/{kind}/{number}"


def event_for(label, kind, number, photo):
    return {
        "article_id": article(label, kind, number),
        "style_id": f"{label}-{kind}-{number // 2}",
        "images": [str(photo)],
        "attributes": {"Product Type": kind, "rec label": label},
    }


def give(system, path, rows):
    with path.open("w") as file:
        csv.writer(file).writerows([["customer_id", "article_id", "kind", "quantity", "occurred_at"], *rows])
    system.run("feedback", path, "--wait")


@pytest.fixture(scope="module")
def system(tmp_path_factory, drawn_shop):
    """Of its own, since a fit learns from all the feedback that there is."""
    home = tmp_path_factory.mktemp("recommending")
    with System(home, allowed_photo_folders=str(drawn_shop.parent)).running() as running:
        yield running


@pytest.fixture(scope="module", autouse=True)
def fit(system, photos, tmp_path_factory):
    """Each customer keeps to one label, and buys a top with a skirt. Number 6 of each has no photo."""
    folder, chance = tmp_path_factory.mktemp("recommend"), random.Random(0)
    names = [(label, kind, number) for label in LABELS for kind in KINDS for number in range(6)]
    events = [event_for(*name, photo) for name, photo in zip(names, photos[::2], strict=False)]
    system.run("onboard", write_catalog(folder / "c.jsonl", events), "--wait")
    rows = []
    for customer in range(CUSTOMERS):
        for kinds in (KINDS[:2], KINDS[2:]) * (1 if customer < ONE_ROUND else 3):
            day = datetime(2015, 1, 1) + timedelta(chance.randrange(300))
            label = LABELS[customer % 2]
            rows += [
                [f"rec-{customer}", article(label, kind, chance.randrange(7)), "sale", 1, day]
                for kind in kinds
            ]
    give(system, folder / "f.csv", rows)
    (folder / "a.csv").write_text("sku,Product Type,rec label\nrec-unphotographed,rec-shoe,rec-south\n")
    return system.run("recommend", "fit", "--attributes", folder / "a.csv")


def listed(web, **parameters):
    answer = web.get("recommend/for", params={"k": 1000, **parameters}).raise_for_status().json()
    return [hit["article_id"] for hit in answer["hits"]]


def test_the_fit_says_how_it_compares_with_popularity(fit):
    compared = fit["recommender"]["comparison"]
    assert {"recall_at_50", "ndcg_at_10"} == set(compared["popularity"]) == set(compared["ranker"])
    assert len(fit["clusters"]) >= 3


def test_customers_get_their_own_taste_and_nothing_that_they_have(system, web):
    *answers, stranger = system.run(
        "recommend", "for", *(f"rec-{n}" for n in range(ONE_ROUND)), "rec-stranger", "-k", 5
    )
    for number, answer in enumerate(answers):
        history = web.get("recommend/history", params={"customer_id": answer["customer_id"]}).json()
        ids = {hit["article_id"] for hit in answer["hits"]} - {"rec-unphotographed"}
        assert {each.split("/")[0] for each in ids} == {LABELS[number % 2]}
        assert len(history) == 3
        assert not ids & {each["article"]["article_id"] for each in history}
    assert (stranger["basis"], len(stranger["hits"])) == ("popular", 5)


def test_clicks_and_new_feedback_are_a_history_without_a_refit(system, web, tmp_path):
    histories = {label: [article(label, kind, 0) for kind in KINDS] for label in LABELS}
    mixed = [article(label, kind, number) for label in LABELS for kind in KINDS for number in range(1, 5)]
    sales = [
        [f"late-{label}", each, "sale", 1, "2015-12-01"] for label in LABELS for each in histories[label]
    ]
    give(system, tmp_path / "f.csv", sales)

    def scores(visit):
        hits = web.post("recommend/rank?fresh=true", json={"article_ids": mixed, **visit}).json()["hits"]
        return {hit["article_id"]: hit["score"] for hit in hits}

    # Two opposite visitors are compared too, since which kind comes next weighs more than the label.
    for visit in (lambda label: {"clicks": histories[label]}, lambda label: {"customer_id": f"late-{label}"}):
        north, south = (scores(visit(label)) for label in LABELS)
        best_half = [each.split("/")[0] for each in list(south)[:12]]
        assert (len(south), best_half.count(LABELS[1]) >= 8) == (24, True), best_half
        gaining = sorted(mixed, key=lambda each: north[each] - south[each])[:12]
        assert all(each.startswith(LABELS[1]) for each in gaining), gaining


def test_articles_come_and_go_within_seconds(system, web, photos, tmp_path):
    new = event_for(LABELS[0], KINDS[0], 99, photos[1])
    system.publish(new)
    eventually(lambda: new["article_id"] in listed(web, customer_id="rec-0"), 30)
    assert "rec-unphotographed" in listed(web, customer_id="rec-0")

    sold_out, never_onboarded = article(LABELS[1], KINDS[2], 5), article(LABELS[1], KINDS[2], 6)
    give(system, tmp_path / "f.csv", [["", sold_out, "stock", 0, "2016-01-01"]])
    system.run("withdraw", new["article_id"], never_onboarded, "--wait")
    gone = {new["article_id"], sold_out, never_onboarded}
    eventually(lambda: not gone & {*listed(web, customer_id="rec-0"), *listed(web)}, 10)
    assert web.post("recommend/rank", json={"article_ids": [sold_out]}).json()["left_out"] == [sold_out]


def test_a_lost_collection_is_filled_again(system, web):
    before = set(listed(web, customer_id="rec-0"))
    system.milvus.drop_collection(
        max(name for name in system.milvus.list_collections() if "recommend" in name)
    )

    def restored():
        answer = web.get("recommend/for", params={"k": 1000, "customer_id": "rec-0"})
        return answer.is_success and {hit["article_id"] for hit in answer.json()["hits"]} == before

    eventually(restored, 30)


def test_a_whole_number_is_an_id_as_it_is_in_feedback(web):
    asked = {"customer_id": 1042, "article_ids": [article(LABELS[0], KINDS[0], 0)]}
    assert web.post("recommend/rank", json=asked).json()["customer_id"] == "1042"


def test_alternatives_are_of_one_kind_and_of_different_styles(system):
    hits = system.run("recommend", "alternatives", article(LABELS[0], KINDS[1], 0), "-k", 6)["hits"]
    assert len({hit["style_id"] for hit in hits}) == 6
    assert {hit["attributes"]["Product Type"][0] for hit in hits} == {KINDS[1]}


def test_a_look_is_completed_with_the_kind_that_is_bought_with_it(system):
    parts = system.run("recommend", "outfit", article(LABELS[0], KINDS[0], 0))
    assert parts[0]["category"] == KINDS[1]
    assert KINDS[0] not in [part["category"] for part in parts]


@pytest.mark.parametrize(
    "command", ["alternatives", "outfit", "lookalikes", "audience", "rank", "for --click"]
)
def test_an_unknown_article_is_named_in_one_line(system, command):
    result = system.attempt("recommend", *command.split(), "rec-nothing")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "unknown article 'rec-nothing'" in result.stderr


def test_an_audience_has_the_campaigns_taste(system):
    found = system.run("recommend", "audience", *(article(LABELS[1], kind, 1) for kind in KINDS), "-k", 20)
    assert len(found) == 20
    assert not {each["customer_id"] for each in found} & {
        f"rec-{number}" for number in range(0, CUSTOMERS, 2)
    }


def test_slots_go_only_to_relevant_articles_and_never_past_the_budget(system, web):
    best, *_, worst = listed(web, customer_id="rec-0")
    system.run("recommend", "campaigns", "set", "rec-good", best, "--budget", "0.3", "--bid", "0.1")
    web.put(
        "recommend/campaigns/rec-bad", json={"articles": [worst], "budget": 1e6, "bid": 1000}
    ).raise_for_status()
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(
            lambda _: web.post("recommend/sponsored?slots=2", json={"customer_id": "rec-0"}), range(8)
        )
    assert [slot["article_id"] for answer in answers for slot in answer.json()] == [best] * 3
    ended = system.run("recommend", "campaigns", "end", "rec-good")
    assert (ended["spent"], ended["slots"]) == (0.3, 3)


def test_the_page_shows_lists_boards_and_campaigns(page):
    page.goto("/#/recommend?customer_id=rec-1")
    page.get_by_role("button", name="Simulate a click").first.click()
    expect(page.get_by_text("Clicked")).to_be_visible(timeout=30_000)
    page.get_by_role("link", name="Clusters").click()
    expect(page.locator(".collage img").first).to_be_visible(timeout=30_000)
    page.get_by_role("link", name="Campaigns").click()
    values = {
        "Campaign": MARKUP,
        "Article ids": article(LABELS[0], KINDS[0], 0),
        "Budget": "0",
        "Bid a slot": "1",
    }
    for label, value in values.items():
        page.locator("form.panel").get_by_label(label).fill(value)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name=f"Lookalikes for {MARKUP}")).to_be_visible(timeout=30_000)
    page.goto("/#/article?id=" + article(LABELS[0], KINDS[0], 0))
    expect(page.get_by_role("heading", name="Complete the look")).to_be_visible(timeout=30_000)


def test_a_forgotten_customer_is_in_no_list_table_or_fit(system, web):
    system.run("forget", "rec-199")
    assert system.run("recommend", "for", "rec-199")[0]["basis"] == "popular"
    audience = web.post(
        "recommend/audience?k=100000", json={"article_ids": [article(LABELS[1], KINDS[0], 0)]}
    )
    assert "rec-199" not in json.dumps(audience.json())
    kept = [
        *Path(system.addresses["lake"], "customer_clusters").rglob("*"),
        *system.home.glob("store/fitted/*/*"),
    ]
    assert not [path for path in kept if path.is_file() and b"rec-199" in path.read_bytes()]
