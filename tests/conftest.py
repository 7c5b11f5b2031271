from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Real catalogues that may not be shipped with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data sets beside the checkout")
    return folder


@pytest.fixture(scope="session")
def drawn_shop(tmp_path_factory):
    from producers.sample_shop import draw_shop

    return draw_shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="session")
def photos(drawn_shop):
    """Distinct drawn photos, as files."""
    return sorted(drawn_shop.parent.rglob("*.jpg"))


@pytest.fixture
def host():
    from tests.support import PhotoHost

    started = PhotoHost()
    yield started
    started.close()


@pytest.fixture
def settings(tmp_path):
    from infra.settings import Settings

    return Settings(home=tmp_path / "home", allowed_photo_hosts=["127.0.0.1"])
