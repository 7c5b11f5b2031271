"""WooCommerce's product CSV."""

import re
from typing import ClassVar

from infra.catalog.columns import Header, separated_by
from infra.catalog.layouts.base import Layout, category_names, is_unpublished
from infra.catalog.options import CatalogOptions
from infra.catalog.variants import Style, Variant, attribute_name
from infra.tables import Row

_VALUES = separated_by(",")


class WooCommerce(Layout):
    """A variation names its parent by SKU, or as `id:123`. The parent may stand anywhere."""

    source = "woocommerce"
    signature = ("Type", "Name", "Images", "Regular price, Published, Attribute 1 name")
    key_name = "SKU or ID"
    spellings: ClassVar = {
        "article_id": "SKU",
        "style_id": "Parent",
        "title": "Name",
        "price": "Regular price",
        "url": "External URL",
        "withdrawn": "Published",
        "images": "Images",
        "eans": "GTIN UPC EAN or ISBN, GTIN, EAN, Meta: _gtin, Meta: _ean, Meta: _alg_ean",
        "brand": "Brands, Brand",
        "category": "Categories",
        "tags": "Tags",
    }
    parsers: ClassVar = {
        "withdrawn": is_unpublished,
        "brand": _VALUES,
        "tags": _VALUES,
        "category": lambda cell: category_names(path.split(" > ") for path in _VALUES(cell)),
    }

    def __init__(self, header: Header, options: CatalogOptions) -> None:
        super().__init__(header, options)
        self._id_text = header.text("ID")
        numbers = sorted(
            int(match[1]) for key in header.keys if (match := re.fullmatch(r"attribute(\d+)name", key))
        )
        self._attributes = [
            (header.text(f"Attribute {number} name"), header.text(f"Attribute {number} value(s)"))
            for number in numbers
        ]

    def _id(self, row: Row) -> str:
        return self._id_text(row).removesuffix(".0")  # As pandas saves it.

    def key(self, row: Row) -> str:
        return super().key(row) or self._id(row)

    def claims(self, row: Row) -> list[str]:
        return [f"id:{self._id(row)}"] if self._id(row) and not self.fields.code("style_id", row) else []

    def style(self, key: str, rows: list[Row]) -> Style:
        read = [self._variant(row) for row in rows]
        products = [variant for variant in read if not variant.style_id]
        variations = [variant for variant in read if variant.style_id]
        if not variations:
            return Style(key, products)
        for variant in read:
            variant.style_id = key
        if not products:
            for variant in variations:
                variant.problem = f"its parent, {key}, is not in the file; export that too"
        return Style(key, variations, products[0] if products else None)

    def _variant(self, row: Row) -> Variant:
        variant = self.fields.read(row)
        for name, value in self._attributes:
            if (option := name(row).removeprefix("pa_")) and (values := _VALUES(value(row))):
                if variant.style_id:
                    variant.choose(option, ", ".join(values))
                else:
                    variant.attributes[attribute_name(option)] = values
        if variant.style_id and variant.article_id:
            variant.attributes["sku"] = [variant.article_id]
        return variant
