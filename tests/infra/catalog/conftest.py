import pytest

from infra.catalog import BadRow, CatalogOptions, read_catalog


class Result(dict):
    """Events by article id, and the rest in `bad`."""

    def __init__(self, entries):
        entries = list(entries)
        self.bad = [entry for entry in entries if isinstance(entry, BadRow)]
        super().__init__((entry.article_id, entry) for entry in entries if not isinstance(entry, BadRow))
        assert len(self) + len(self.bad) == len(entries), "an article was yielded twice"


@pytest.fixture(scope="session")
def read_path():
    return lambda path, **options: Result(read_catalog(path, CatalogOptions(**options)))


@pytest.fixture
def read(tmp_path, read_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(tmp_path / name, **options)

    return read
