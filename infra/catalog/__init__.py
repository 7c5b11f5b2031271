"""Shops' catalogue files, as onboarding events."""

from collections.abc import Iterator
from pathlib import Path

from infra.catalog.addresses import PHOTO_SUFFIXES
from infra.catalog.entries import BadRow, Entry
from infra.catalog.exports import read_export, read_table
from infra.catalog.feeds import read_feed
from infra.catalog.folders import kind_of, read_photos, visible_files
from infra.catalog.json_events import read_json
from infra.catalog.layouts.google import GoogleMerchant
from infra.catalog.options import CatalogOptions
from infra.errors import FashionDNAError
from schemas import limits

__all__ = ["BadRow", "CatalogOptions", "read_catalog"]

_PAGE_KINDS = ("html", "htm", "xhtml")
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
    kind = kind_of(path)
    if path.is_dir():
        files = list(visible_files(path.resolve()))
        pages = [file for file in files if _is_saved_page(file)]
        if any(map(_mentions_schema_org, pages)):
            return _read_pages(pages, path.resolve(), options)
        return read_photos(files, options.source)
    if not path.is_file():
        raise FashionDNAError(f"{path} is a pipe or a device; save the catalogue to a file first")
    if kind in PHOTO_SUFFIXES:
        return read_photos([path.parent.resolve() / path.name], options.source)
    if kind in _PAGE_KINDS:
        return _read_pages([path], path.parent, options)
    if kind in ("jsonl", "ndjson", "json") or _starts_with(path, b"{"):
        return read_json(path, options)
    if kind in ("xml", "rss", "atom") or _starts_with(path, b"<"):
        return read_table(
            read_feed(path, options.columns, options.encoding), GoogleMerchant, path.parent, options
        )
    return read_export(path, options)


def _starts_with(path: Path, sign: bytes) -> bool:
    """For feeds downloaded under a name that does not tell their kind."""
    with path.open("rb") as file:
        return file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(sign)


def _is_saved_page(file: Path) -> bool:
    # Browsers save a page's frames and adverts in NAME_files.
    return kind_of(file) in _PAGE_KINDS and not file.parent.name.endswith("_files")


def _mentions_schema_org(page: Path) -> bool:
    with page.open("rb") as file:
        return b"schema.org" in file.read(limits.PAGE_BYTES)


def _read_pages(pages: list[Path], folder: Path, options: CatalogOptions) -> Iterator[Entry]:
    from infra.catalog.pages import read_pages  # Its libraries are slow to load.

    return read_pages(pages, folder, options)
