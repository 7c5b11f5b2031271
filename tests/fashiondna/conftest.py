import pytest

from benchmarks.system import System


@pytest.fixture(scope="session")
def system(tmp_path_factory, drawn_shop):
    """One real broker, Milvus and set of services. Each test keeps to article ids of its own."""
    home = tmp_path_factory.mktemp("a home, with ünusual #1 name")
    allowed = {"allowed_photo_hosts": "127.0.0.1", "allowed_photo_folders": str(drawn_shop.parent)}
    with System(home, photo_timeout="8", **allowed).running() as running:
        yield running
