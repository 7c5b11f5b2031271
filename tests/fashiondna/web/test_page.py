"""In Chromium."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from benchmarks.system import System, eventually
from infra.embedded.children import problems
from infra.embedded.ports import claim_port
from tests.support import letter, write_catalog

MARKUP = "<img src=x onerror=document.title=1><b>Bold</b>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", autouse=True)
def articles(system, photos, tmp_path_factory):
    events = [
        {
            "article_id": "page-1",
            "title": MARKUP,
            "attributes": {MARKUP: MARKUP},
            "url": "javascript:alert(1)",
        },
        {"article_id": "page/2?", "title": "Velvet gown", "eans": ["4006381333931"]},
    ]
    events = [event | {"images": [str(photo)]} for event, photo in zip(events, photos[30:], strict=False)]
    system.run("onboard", write_catalog(tmp_path_factory.mktemp("page") / "c.jsonl", events), "--wait")


def settled(page):
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def test_an_article_is_found_by_its_ean_and_opened_with_the_keyboard_alone(page):
    page.goto("/")
    page.get_by_role("searchbox").press_sequentially("4006381333931\n")
    expect(page.locator(".card")).to_have_count(1)
    for _ in range(40):
        if "Velvet gown" in page.evaluate("document.activeElement.closest('.card')?.innerText ?? ''"):
            break
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Velvet gown")
    expect(page.locator(".score").first).to_be_visible()


def test_a_shops_text_stays_text(page):
    page.goto("/#/article?id=page-1")
    settled(page)
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert page.locator("main b, main img[src=x], a[href^=javascript]").count() == 0


def test_every_view_loads_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/")
    views = page.locator(".masthead nav a").evaluate_all("links => links.map((link) => link.hash)")
    for view in [*views, "#/upload", "#/article?id=page-1"]:
        page.goto(f"/{view}")
        expect(page.locator(f".view-{view[2:].partition('?')[0]}")).to_be_visible()
        settled(page)
        assert page.locator(".notice.error").all_inner_texts() == [], view
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_an_article_is_added_and_a_bad_photo_is_named(page, photos):
    page.goto("/#/upload")
    page.get_by_label("Article id").fill("page-added")
    page.locator("input[type=file]").set_input_files(
        {"name": "bad.jpg", "mimeType": "image/jpeg", "buffer": b"?"}
    )
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("alert")).to_contain_text("bad.jpg: not a photo")
    page.locator("input[type=file]").set_input_files(photos[33])
    page.get_by_role("button", name="Publish").click()
    page.get_by_role("link", name="page-added").click()
    expect(page.locator("h1")).to_have_text("page-added")


def test_a_dead_letter_is_shown_and_replayed(page, system, web, host, photos):
    system.publish({"article_id": "page-dead", "images": [host.serve("/late.jpg", (404, {}))]})
    letter(system, "page-dead")
    page.goto("/#/health")
    row = page.get_by_role("row").filter(has_text="page-dead")
    expect(row).to_contain_text("404")
    host.serve("/late.jpg", photos[34].read_bytes())
    row.get_by_role("button", name="Replay").click()
    expect(row).to_have_count(0)
    eventually(lambda: web.get("articles/page-dead").is_success)


def test_the_api_docs_need_nothing_from_outside(page):
    page.goto("/docs")
    expect(page.get_by_text("/api/search", exact=True)).to_be_visible()


def test_the_page_asks_for_the_key(browser, system, tmp_path):
    with ExitStack() as stack:
        port, health = (stack.enter_context(claim_port(0, tmp_path)) for _ in range(2))
        servers = {name: system.addresses[name] for name in ("kafka", "milvus")}
        ports = {"web_port": str(port), "metrics_port": str(health)}
        keyed = System(tmp_path, api_key="k;ey", store=os.fspath(system.home / "store"), **servers, **ports)
        service = stack.enter_context(keyed.spawn("run", "web"))
        stack.callback(service.terminate)
        eventually(lambda: not problems("web", health))
        page = stack.enter_context(browser.new_context()).new_page()
        page.goto(f"http://127.0.0.1:{port}/#/browse?q=velvet")
        page.get_by_label("API key").press_sequentially("wrong\n")
        expect(page.get_by_role("alert")).to_have_text("That key is wrong.")
        page.get_by_label("API key").press_sequentially("k;ey\n")
        expect(page.locator(".card img")).to_have_js_property("complete", True)
        assert page.locator(".card img").evaluate("image => image.naturalWidth") > 0
