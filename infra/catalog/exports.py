"""Any table of products to events: recognise its layout, group its rows by style, and fold each style."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from infra.catalog.addresses import PhotoBase
from infra.catalog.columns import Header, column_keys
from infra.catalog.entries import BadRow, Entry
from infra.catalog.folding import fold
from infra.catalog.grouping import RowGroups
from infra.catalog.layouts.base import Layout
from infra.catalog.layouts.google import GoogleMerchant
from infra.catalog.layouts.magento import Magento
from infra.catalog.layouts.plain import PlainTable
from infra.catalog.layouts.shopify import Shopify
from infra.catalog.layouts.woocommerce import WooCommerce
from infra.catalog.options import CatalogOptions
from infra.errors import FashionDNAError
from infra.tables import Table, column_key, open_table

PLATFORMS = (Shopify, WooCommerce, Magento, GoogleMerchant)


def read_export(path: Path, options: CatalogOptions) -> Iterator[Entry]:
    names = [names for layout in (*PLATFORMS, PlainTable) for names in layout.spellings.values()]
    known = {key for each in (*names, *options.columns.values()) for key in column_keys(each)}
    table = open_table(path, (known | set(map(column_key, options.columns.values()))) - {""}, options)
    header = Header(table.header)
    # Whoever names the id column has a table of their own, whatever it resembles.
    platforms = () if "articleid" in map(column_key, options.columns) else PLATFORMS
    layout = next((each for each in platforms if header.has(*each.signature)), PlainTable)
    return read_table(table, layout, path.parent, options)


def read_table(table: Table, kind: type[Layout], folder: Path, options: CatalogOptions) -> Iterator[Entry]:
    layout = kind(Header(table.header), options)
    photos = PhotoBase(options.images or layout.photo_folder(folder))
    try:
        with closing(RowGroups()) as groups:
            for row in table.rows:
                if row.problem:
                    yield BadRow(row.line, row.problem, None, row.as_text())
                elif key := layout.key(row):
                    groups.add(row, key, layout.claims(row))
                else:
                    yield BadRow(row.line, f"the row has no {layout.key_name}", None, row.as_text())
            yield from _articles(groups, layout, photos, options.source or layout.source)
    except sqlite3.OperationalError as error:
        raise FashionDNAError(f"cannot sort the rows in the temporary folder (TMPDIR): {error}") from None


def _articles(groups: RowGroups, layout: Layout, photos: PhotoBase, source: str | None) -> Iterator[Entry]:
    # The red colourway of A and a product named A-Red would overwrite each other.
    first_lines: dict[str | None, int] = {}
    for key, rows in groups:
        for first, entry in fold(layout.style(key, rows), photos, source):
            if entry.article_id in first_lines and not isinstance(entry, BadRow):
                reason = f"the article on line {first_lines[entry.article_id]} has the same id; change one"
                yield BadRow(first.row.line, reason, entry.article_id, first.row.as_text())
            else:
                first_lines.setdefault(entry.article_id, first.row.line)
                yield entry
