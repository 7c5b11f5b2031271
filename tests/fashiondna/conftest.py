import shutil
import uuid

import httpx
import pytest

from benchmarks.system import System
from infra.kafka.cluster import Kafka
from infra.service import Context
from infra.settings import Settings
from schemas import topics


@pytest.fixture(scope="session")
def system(tmp_path_factory, drawn_shop):
    """One real broker, Milvus and set of services. Each test keeps to article ids of its own."""
    home = tmp_path_factory.mktemp("a home, with ünusual #1 name")
    allowed = {"allowed_photo_hosts": "127.0.0.1", "allowed_photo_folders": str(drawn_shop.parent)}
    with System(home, photo_timeout="8", **allowed).running() as running:
        yield running


@pytest.fixture(scope="module")
def web(system):
    """A client of the running API, whose paths start after `/api/`."""
    with httpx.Client(base_url=f"{system.addresses['web']}/api/", timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, its thread can start no other event loop."""
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, system):
    """Use `page.goto("/#/browse")`. A script's error, a policy's refusal or an outside request fails the test."""
    address, faults = system.addresses["web"], []
    with browser.new_context(base_url=address, viewport={"width": 1360, "height": 900}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error.message))
        opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        opened.on(
            "request",
            lambda each: each.url.startswith((address, "blob:", "data:")) or faults.append(each.url),
        )
        yield opened
    assert not faults


@pytest.fixture
def context(system, tmp_path):
    """Topics, a Milvus database and a home apart from the running services'."""
    name = f"test{uuid.uuid4().hex}"
    system.milvus.create_database(name)
    addresses = {server: system.addresses[server] for server in ("kafka", "milvus")}
    settings = Settings(
        home=tmp_path, topic_prefix=f"{name}.", milvus_database=name, partitions=1, **addresses
    )
    kafka = Kafka(settings)
    kafka.ensure_topics([*topics.UNVERSIONED, topics.embeddings("v")])
    return Context(settings, kafka)
