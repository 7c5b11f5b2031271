"""Shops' catalogue files, as onboarding events."""

from collections.abc import Iterator
from pathlib import Path

from infra.catalog.addresses import PHOTO_SUFFIXES
from infra.catalog.entries import BadRow, Entry
from infra.catalog.folders import kind_of, read_photos, visible_files
from infra.catalog.json_events import read_json
from infra.catalog.options import CatalogOptions
from infra.errors import FashionDNAError

__all__ = ["BadRow", "CatalogOptions", "read_catalog"]

_DEFAULTS = CatalogOptions()


def read_catalog(path: Path, options: CatalogOptions = _DEFAULTS) -> Iterator[Entry]:
    """An event for each article, and a BadRow for what gave none.

    Raises FashionDNAError, while iterating, where the file cannot be read or holds nothing.
    """
    try:
        entries = _read(path, options)
        first = next(entries, None)
        if first is None:
            raise FashionDNAError(f"{path} holds no {'photos' if path.is_dir() else 'articles'}")
        yield first
        yield from entries
    except OSError as error:
        raise FashionDNAError(f"cannot read {error.filename or path}: {error.strerror or error}") from None


def _read(path: Path, options: CatalogOptions) -> Iterator[Entry]:
    path.stat()
    if path.is_dir():
        return read_photos(visible_files(path.resolve()), options.source)
    if kind_of(path) in PHOTO_SUFFIXES:
        return read_photos([path.parent.resolve() / path.name], options.source)
    return read_json(path, options)
