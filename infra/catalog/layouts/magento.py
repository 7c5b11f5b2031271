"""Magento's (Adobe Commerce's) product CSV."""

import re
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from infra.catalog.addresses import split_addresses
from infra.catalog.columns import Header, separated_by, to_values
from infra.catalog.layouts.base import Layout, category_names, is_unpublished
from infra.catalog.options import CatalogOptions
from infra.catalog.variants import Style, Variant, attribute_name
from infra.tables import Row
from infra.tables.rows import Cell

# A value may hold commas, so only one before another `name=` separates.
_BETWEEN_PAIRS = re.compile(r",(?= ?\w+=)")
_PATHS, _PATH_NAMES = separated_by(","), separated_by("/")
_NOT_ATTRIBUTES = ("has_options", "required_options", "image", "display", "default", "price")
_EANS = ("ean", "ean13", "gtin", "upc", "barcode")


def _pairs(text: str) -> dict[str, str]:
    split = (pair.partition("=") for pair in _BETWEEN_PAIRS.split(text))
    return {name.strip(): value.strip() for name, _, value in split if value}


@lru_cache(maxsize=1024)
def _additional_attributes(text: str) -> list[tuple[str, list[str]]]:
    # With "fields enclosure" on, each value is in quotes of its own.
    return [
        (attribute_name(name), [each.removeprefix('"').removesuffix('"') for each in to_values(value)])
        for name, value in _pairs(text).items()
        if name and name not in _NOT_ATTRIBUTES
    ]


def _media_paths(cell: Cell) -> list[str]:
    """/m/h/a.jpg starts from the media folder, not from the root."""
    return [path.lstrip("/") for path in split_addresses(str(cell)) if path != "no_selection"]


def _categories(cell: Cell) -> list[str]:
    # Each path starts with the shop's root category, which says nothing.
    return category_names(path for each in _PATHS(cell) if (path := _PATH_NAMES(each)[1:]))


class Magento(Layout):
    """A configurable product lists its variants' SKUs and options. They do not name it."""

    source = "magento"
    signature = ("sku", "product_type", "base_image, attribute_set_code")
    key_name = "sku"
    spellings: ClassVar = {
        "article_id": "sku",
        "title": "name",
        "price": "price",
        "withdrawn": "product_online",
        "images": "base_image, additional_images",
        "eans": ", ".join(_EANS),
        "category": "categories",
        "colour": "color",
        "size": "size",
        "brand": "brand, manufacturer",
        "gender": "gender",
        "material": "material",
        "pattern": "pattern",
    }
    parsers: ClassVar = {"withdrawn": is_unpublished, "images": _media_paths, "category": _categories}

    def __init__(self, header: Header, options: CatalogOptions) -> None:
        super().__init__(header, options)
        self._visibility = header.text("visibility")
        self._store_view = header.text("store_view_code")
        self._attributes = header.text("additional_attributes")
        self._variations = header.text("configurable_variations")

    def photo_folder(self, catalog_folder: Path) -> Path:
        images = catalog_folder / "images"
        return images if images.is_dir() else catalog_folder

    def claims(self, row: Row) -> dict[str, dict[str, str]]:
        """Each variant's options, by its SKU."""
        if not (listed := self._variations(row)):
            return {}
        variations = map(_pairs, listed.split("|"))
        return {options.pop("sku"): options for options in variations if "sku" in options}

    def style(self, key: str, rows: list[Row]) -> Style:
        # A store view's row only translates the default row of its SKU.
        defaults = {self.key(row) for row in rows if not self._store_view(row)}
        read = [
            self._variant(row) for row in rows if not self._store_view(row) or self.key(row) not in defaults
        ]
        parent = next((variant for variant in read if variant.article_id == key), None)
        children = [variant for variant in read if variant.article_id != key]
        if parent is None or not children:
            for variant in read:
                if self._visibility(variant.row).casefold() == "not visible individually":
                    variant.problem = "it is sold only under a configurable product, which is not in the file"
            return Style(key, read)
        parent.style_id = key
        options = {sku: chosen for row in rows for sku, chosen in self.claims(row).items()}
        for child in children:
            child.attributes["sku"] = [child.article_id]
            for name, value in options.get(child.article_id, {}).items():
                if name not in _NOT_ATTRIBUTES:
                    child.choose(name, value)
        return Style(key, children, parent)

    def _variant(self, row: Row) -> Variant:
        variant = self.fields.read(row)
        for name, values in _additional_attributes(self._attributes(row)):
            if name in _EANS:
                variant.eans += values
            else:
                variant.attributes.setdefault(name, [*values])
        return variant
