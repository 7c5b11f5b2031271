"""Shopify's product CSV, under its older and its newer column names."""

import re
import unicodedata
from typing import ClassVar

from infra.catalog.columns import Header, separated_by
from infra.catalog.layouts.base import Layout, is_unpublished
from infra.catalog.options import CatalogOptions
from infra.catalog.variants import Style, Variant, attribute_name
from infra.tables import Row

_HANDLE = "Handle, URL handle"
_GALLERY = "Image Src, Product image URL"
_METAFIELD = re.compile(r"(.+?) ?\(product\.metafields\..*", re.IGNORECASE)
_METAFIELD_VALUES = separated_by(";")


class Shopify(Layout):
    """A product's first row describes it. Any row may add a variant, a gallery photo, or both."""

    source = "shopify"
    signature = (_HANDLE, _GALLERY)
    key_name = "Handle"
    spellings: ClassVar = {
        "style_id": _HANDLE,
        "title": "Title",
        "price": "Variant Price, Price",
        "withdrawn": "Published, Published on online store",
        "images": "Variant Image, Variant image URL",
        "eans": "Variant Barcode, Variant Barcodes, Barcode, Barcodes",
        "sku": "Variant SKU, SKU",
        "brand": "Vendor",
        "category": "Type",
        "gender": "Google Shopping / Gender",
        "tags": "Tags",
    }
    parsers: ClassVar = {"withdrawn": is_unpublished, "tags": separated_by(",")}

    def __init__(self, header: Header, options: CatalogOptions) -> None:
        super().__init__(header, options)
        self._status = header.text("Status")
        self._taxonomy = header.text("Product Category, Google Shopping / Google Product Category")
        self._gallery = header.text(_GALLERY)
        self._position = header.text("Image Position")
        self._caption = header.text("Image Alt Text")
        self._option_names = [header.text(f"Option{number} Name") for number in (1, 2, 3)]
        self._option_values = [header.text(f"Option{number} Value") for number in (1, 2, 3)]
        self._metafields = [
            (match[1], position)
            for position, name in enumerate(header.names)
            if (match := _METAFIELD.match(name))
        ]

    def key(self, row: Row) -> str:
        """As Shopify would store a handle that was typed by hand."""
        return unicodedata.normalize("NFKC", super().key(row)).lower().strip(".")

    def style(self, key: str, rows: list[Row]) -> Style:
        read = [self.fields.read(row) for row in rows]
        first = next((variant for variant in read if variant.title), read[0])
        parent = self._parent(key, first)
        gallery = sorted((row for row in rows if self._gallery(row)), key=self._gallery_order)
        captions = {self._gallery(row): self._caption(row) for row in gallery}
        parent.images = list(captions)

        names = [next(filter(None, map(name, rows)), "") for name in self._option_names]
        variants = []
        for variant in read:
            values = [value(variant.row) for value in self._option_values]
            for name, value in zip(names, values, strict=True):
                if not value or value.casefold() == "default title":
                    continue
                if name:
                    variant.choose(name, value)
                else:
                    variant.problem = f"no row of {key} names the option {value!r}; its first row is missing"
            if any(values) or variant.eans or variant.images or variant.price is not None or variant.problem:
                variants.append(variant)
        return Style(key, variants or [first], parent, captions)

    def _parent(self, key: str, first: Variant) -> Variant:
        parent = Variant(first.row, style_id=key, title=first.title, url=first.url)
        parent.withdrawn = first.withdrawn or self._status(first.row).casefold() in ("draft", "archived")
        parent.attributes = {name: values for name, values in first.attributes.items() if name != "sku"}
        if category := self._taxonomy(first.row).rpartition(">")[2].strip():
            parent.attributes.setdefault("category", [category])
        for name, position in self._metafields:
            if values := _METAFIELD_VALUES(first.row.cells[position]):
                parent.attributes.setdefault(attribute_name(name), values)
        return parent

    def _gallery_order(self, row: Row) -> float:
        position = self._position(row).partition(".")[0]
        return float(position) if position.isdecimal() else float("inf")
