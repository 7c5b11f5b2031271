"""The real application, called in this process. What the guard refuses never reaches Kafka."""

import asyncio

import httpx
import pytest

from fashiondna.web.app import create_app
from fashiondna.web.resources import Resources
from infra.errors import FashionDNAError
from infra.service import Context
from infra.settings import Settings, load_settings
from schemas import limits

OPEN = {"web_host": "0.0.0.0", "api_key": "se;cret", "web_names": "dna.shop.example"}
# Past the guard, this is not found.
PHOTO = "/api/photos/00.jpg"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    home, apps = tmp_path_factory.mktemp("guard"), {}

    def send(settings, path=PHOTO, method="GET", **options):
        if (key := str(settings)) not in apps:
            apps[key] = create_app(Resources(Context(Settings(home=home, **settings), None), home))
        client = httpx.AsyncClient(transport=httpx.ASGITransport(apps[key]), base_url="http://localhost:8128")
        return asyncio.run(client.request(method, path, **options))

    return send


@pytest.mark.parametrize(
    ("settings", "headers", "status"),
    [
        ({}, {}, 404),
        ({}, {"Host": "[::1]:8128", "Origin": "http://[::1]:8128"}, 404),
        ({}, {"Host": "rebound.example:8128"}, 400),
        ({}, {"Host": "localhost.rebound.example"}, 400),
        ({}, {"Host": "[broken"}, 400),
        ({}, {"Origin": "http://localhost:9999"}, 403),
        ({}, {"Origin": "null"}, 403),
        ({}, {"Sec-Fetch-Site": "cross-site"}, 403),
        (OPEN, {}, 401),
        (OPEN, {"Authorization": "Bearer wrong"}, 401),
        (OPEN, {"X-API-Key": "sécret".encode()}, 401),
        (OPEN, {"Authorization": "Bearer se;cret", "Host": "192.0.2.7:8128"}, 404),
        (OPEN, {"X-API-Key": "se;cret", "Host": "DNA.shop.example"}, 404),
        (OPEN, {"Cookie": "fashiondna_key=se%3Bcret"}, 404),
        (OPEN, {"X-API-Key": "se;cret", "Host": "other.example"}, 400),
    ],
)
def test_host_origin_and_key_are_checked(ask, settings, headers, status):
    answer = ask(settings, headers=headers)
    assert (answer.status_code, type(answer.json()["detail"])) == (status, str)


def test_the_page_loads_without_a_key_so_that_it_can_ask_for_one(ask):
    answer = ask(OPEN, "/")
    assert answer.status_code == 200
    assert "default-src 'self'" in answer.headers["content-security-policy"]


def test_any_bind_but_loopback_needs_a_key(monkeypatch):
    monkeypatch.setenv("FASHIONDNA_WEB_HOST", "0.0.0.0")
    with pytest.raises(FashionDNAError, match="FASHIONDNA_API_KEY"):
        load_settings()


def test_an_upload_is_cut_off_at_the_limit_whether_or_not_it_states_its_size(ask, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 2**20)
    sent = 0

    async def endless():
        nonlocal sent
        yield b'--b\r\nContent-Disposition: form-data; name="photos"; filename="a.jpg"\r\n\r\n'
        while sent := sent + 1:
            yield bytes(2**16)

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    for options in ({"content": endless(), "headers": headers}, {"files": {"photos": bytes(2**20)}}):
        answer = ask({}, "/api/search", "POST", **options)
        assert (answer.status_code, answer.json()) == (
            413,
            {"detail": "the request is over the limit of 1 MiB"},
        )
    assert sent <= 17


def test_a_photos_path_cannot_leave_the_photos(ask):
    assert ask({}, "/api/photos/..%2Fmodels%2Flive").status_code == 422
