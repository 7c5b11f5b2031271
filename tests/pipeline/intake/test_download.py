import asyncio
import gzip
import os
import time
from email.utils import formatdate
from functools import partial

import pytest

from infra.stores.objects import Objects
from pipeline.intake.download import retry_after
from pipeline.intake.failures import PhotoDelayedError, PhotoRefusedError
from pipeline.intake.photos import PhotoSource
from schemas import limits
from tests.support import drip


@pytest.fixture
def fetch(settings, tmp_path):
    """Reads each address in turn. A failure is returned, not raised."""

    async def each_in_turn(addresses):
        changes = {"photo_timeout": 1.5, "requests_per_host": 2, "allowed_photo_folders": [tmp_path]}
        source, results = PhotoSource(settings.model_copy(update=changes)), []
        for address in addresses:
            try:
                results += await source.each([address], partial(asyncio.sleep, 0))
            except PhotoRefusedError as error:
                results.append(error)
        await source.close()
        return results

    return lambda *addresses: asyncio.run(each_in_turn(addresses))


def test_redirects_are_followed_to_names_with_spaces_and_accents(fetch, host):
    direct = host.serve("/robe d'été 100%.jpg", b"photo")
    moved = host.serve("/old/a", (301, {"Location": "../robe%20d'%C3%A9t%C3%A9%20100%25.jpg"}))
    assert fetch(direct, moved) == [b"photo", b"photo"]


def test_a_signed_url_is_sent_to_the_letter_and_kept_out_of_the_reason(fetch, host):
    target = "/a%2Fb/w_1%2Ch_2.jpg?signature=a%2Fb%3D&x=~%7E+"
    (error,) = fetch(f"http://user:hunter2@127.0.0.1:{host.port}{target}")
    assert host.targets == [target]
    assert str(error) == f"photo http://127.0.0.1:{host.port}/a%2Fb/w_1%2Ch_2.jpg: HTTP 404 Not Found"


@pytest.mark.parametrize("name", ["localhost", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_not_reached_directly_or_by_redirect(fetch, host, name):
    host.serve("/private", b"secret")
    private = f"http://{name}:{host.port}/private"
    for error in fetch(private, host.serve("/public", (302, {"Location": private}))):
        assert type(error) is PhotoRefusedError
    assert host.hits["/private"] == 0


def bomb(handler):
    handler.send_response(200)
    handler.send_header("Content-Encoding", "gzip")
    handler.end_headers()
    handler.wfile.write(gzip.compress(bytes(limits.PHOTO_BYTES + 1), 1))


@pytest.mark.parametrize(
    ("answer", "kind", "cause"),
    [
        ((403, {}), PhotoRefusedError, "HTTP 403"),
        ((302, {"Location": "/a"}), PhotoRefusedError, "redirects"),
        ((302, {"Location": "file:///photo.jpg"}), PhotoRefusedError, "not an HTTP(S) URL"),
        ((200, {"Content-Length": limits.PHOTO_BYTES + 1}), PhotoRefusedError, "too large"),
        (bomb, PhotoRefusedError, "too large"),
        ((503, {}), PhotoDelayedError, "HTTP 503"),
        ((200, {"Content-Length": 100}), PhotoDelayedError, "not completed"),
        (drip, PhotoDelayedError, "timed out"),
    ],
)
def test_each_failure_is_final_or_worth_a_retry(fetch, host, answer, kind, cause):
    (error,) = fetch(host.serve("/a", answer))
    assert type(error) is kind
    assert cause in str(error)


@pytest.mark.parametrize(
    "address", ["http://", "http://127.0.0.1:port/a", "http://[/a", "http://[]@", "/a\0b"]
)
def test_a_malformed_address_is_refused(fetch, address):
    assert type(fetch(address)[0]) is PhotoRefusedError


def test_retry_after_holds_back_every_request_to_that_host(fetch, host):
    first, second = fetch(host.serve("/a", (429, {"Retry-After": 30})), host.serve("/b", b"photo"))
    assert (first.wait, 0 < second.wait <= 30, host.hits["/b"]) == (30, True, 0)


def test_retry_after_as_a_date_or_nonsense():
    assert retry_after(formatdate(time.time() + 600)) == pytest.approx(600, abs=30)
    assert [retry_after(value) for value in (None, "soon", "-1", "²", "9" * 30)] == [
        None,
        None,
        None,
        None,
        3600,
    ]


def test_a_failing_host_is_left_alone_but_one_bad_photo_does_not_condemn_it(fetch, host):
    bad, good = host.serve("/bad", (500, {})), host.serve("/good", b"photo")
    assert fetch(bad, good, bad, good, bad, good)[1::2] == [b"photo"] * 3
    host.hits.clear()
    fetch(*[bad] * 10)
    assert host.hits["/bad"] == 2


def test_files_and_stored_objects(fetch, settings, tmp_path):
    (file := tmp_path / "é a.jpg").write_bytes(b"file")
    os.mkfifo(tmp_path / "pipe")
    Objects(settings).put("incoming/a.jpg", b"object")
    *found, pipe = fetch(str(file), file.as_uri(), "store://incoming/a.jpg", str(tmp_path / "pipe"))
    assert found == [b"file", b"file", b"object"]
    assert "not a file" in str(pipe)
    for error in fetch("store://incoming/a.jpg/b", f"store://{'a' * 300}", "store://", "store://incoming"):
        assert "object store" in str(error)
