from pathlib import Path

import pytest
from yarl import URL

from pipeline.intake.failures import PhotoRefusedError
from pipeline.intake.guard import allowed_path, is_allowed_host, is_public


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 "  # noqa: SIM905
    ":: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 64:ff9b::a00:1 "
    "2002:a00:1:: ::a00:1".split(),
)
def test_private_addresses_in_every_spelling(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_public_addresses(address):
    assert is_public(address)


def test_an_allowed_host_is_matched_whole():
    allowed = ["Photos.internal", "10.0.0.5:8080", "::1"]
    urls = {
        "http://photos.internal:81/a": True,
        "http://10.0.0.5:8080/a": True,
        "http://[::1]/a": True,
        "http://10.0.0.5/a": False,
        "http://photos.internal.example/a": False,
        "http://photos.internal@10.0.0.6/a": False,
    }
    assert {url: is_allowed_host(URL(url), allowed) for url in urls} == urls


def test_a_path_cannot_leave_the_allowed_folder(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    (folder / "link").symlink_to(tmp_path)
    assert allowed_path(folder / "sub/../a.jpg", [folder]) == folder / "a.jpg"
    for path in (
        folder / "../a.jpg",
        folder / "link/a.jpg",
        tmp_path / "photos-private/a.jpg",
        Path("a.jpg"),
    ):
        with pytest.raises(PhotoRefusedError):
            allowed_path(path, [folder])
