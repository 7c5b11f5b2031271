"""Saved product pages, read from their schema.org data as the rows of a merchant feed."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from extruct.jsonld import JsonLdExtractor
from extruct.utils import parse_html
from extruct.w3cmicrodata import MicrodataExtractor
from w3lib.encoding import html_to_unicode

from infra.catalog.entries import BadRow, Entry
from infra.catalog.exports import read_table
from infra.catalog.feeds import COLUMNS
from infra.catalog.layouts.google import GoogleMerchant
from infra.catalog.options import CatalogOptions
from infra.catalog.schema_org import Item, product_items
from infra.tables import Row, Table
from infra.tables.rows import LIST_SEPARATOR
from infra.tables.text import ENCODING_ADVICE
from schemas import limits


class ProductPages(GoogleMerchant):
    source = "product-pages"


def read_pages(files: list[Path], folder: Path, options: CatalogOptions) -> Iterator[Entry]:
    table = Table(list(COLUMNS), _rows(files, folder, options))
    for entry in read_table(table, ProductPages, folder, options):
        if isinstance(entry, BadRow):
            name = os.fsencode(files[entry.line - 1].relative_to(folder)).decode(errors="replace")
            yield replace(entry, reason=f"{name}: {entry.reason}", original=entry.original or name)
        else:
            yield entry


def _rows(files: list[Path], folder: Path, options: CatalogOptions) -> Iterator[Row]:
    """A row's line is its page's place among `files`."""
    for number, file in enumerate(files, 1):
        try:
            for item in _items(file, options):
                item["id"] = item["id"] or [file.relative_to(folder).with_suffix("").as_posix()]
                cells = [LIST_SEPARATOR.join(item.get(column, ())) for column in COLUMNS]
                yield Row(number, [cell.encode(errors="replace").decode() for cell in cells])
        except RecursionError:
            yield Row(number, [], "the schema.org data is nested too deeply")
        except (ValueError, OSError) as error:
            yield Row(number, [], str(error))


def _items(file: Path, options: CatalogOptions) -> list[Item]:
    if file.stat().st_size > limits.PAGE_BYTES:
        raise ValueError(f"the page is over the limit of {limits.PAGE_BYTES} bytes")
    charset = f"text/html; charset={options.encoding}" if options.encoding else None
    _, html = html_to_unicode(charset, file.read_bytes())
    page = parse_html(f"{html}<p>".encode(), "utf-8")  # lxml refuses a document with no element.
    items = _structured_data(page)
    page_url = page.xpath("string((//link[@rel='canonical']/@href | //meta[@property='og:url']/@content)[1])")
    for item in items:
        if "\ufffd" in str(item) and not options.encoding:
            raise ValueError(f"the page is not in the encoding that it declares; {ENCODING_ADVICE}")
        link = urljoin(page_url, item["link"][0] if item["link"] else "")
        item["link"] = [link] if urlsplit(link).scheme else []
        if not options.images:
            item["image_link"] = [_located(image, file, link) for image in item["image_link"]]
    return items


def _structured_data(page: Any) -> list[Item]:
    """JSON-LD where it describes a product, or else microdata."""
    things, problem = [], "the page has no schema.org Product"
    for script in page.xpath("//script[@type='application/ld+json']"):
        try:
            things += JsonLdExtractor().extract_items(script)
        except ValueError as error:  # A broken block may be about something else.
            problem = f"invalid JSON-LD in the script on line {script.sourceline}: {error}"
    items = product_items(things) or product_items(MicrodataExtractor().extract_items(page, ""))
    if not items:
        raise ValueError(problem)
    return items


def _located(image: str, file: Path, page_url: str) -> str:
    """The copy that was saved with the page, or else the shop's own."""
    if urlsplit(image).scheme in ("http", "https") or image.startswith("//"):
        return image
    folder = file.parent.resolve()
    saved = (folder / unquote(urlsplit(image).path).lstrip("/")).resolve()
    is_beside_page = saved.is_relative_to(folder)
    online = urljoin(page_url, image)
    if urlsplit(online).scheme in ("http", "https") and not (is_beside_page and saved.is_file()):
        return online
    # Somebody else wrote the page, so it may not name just any file on this machine.
    if not is_beside_page:
        raise ValueError(f"the photo {image!r} is outside the page's folder; name its place with --images")
    return str(saved)
