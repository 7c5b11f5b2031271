"""Google Merchant's product data: the columns of a TSV feed, or the elements of an XML one."""

import re
from typing import ClassVar

from infra.catalog.columns import Header, to_values
from infra.catalog.layouts.base import Layout, category_names
from infra.catalog.options import CatalogOptions
from infra.catalog.variants import Style, Variant
from infra.tables import Row
from infra.tables.rows import Cell

# Google lets variants differ in these too, but shops also fill them in as mere descriptions.
_OTHER_OPTIONS = ("pattern", "material", "gender", "age_group")


def _categories(cell: Cell) -> list[str]:
    return category_names(path.split(">") for path in to_values(cell))


def _slashed(cell: Cell) -> list[str]:
    return to_values(re.sub(r"(?<!\d)/", "|", str(cell)))


class GoogleMerchant(Layout):
    """Every item is complete. Variants share an `item_group_id`."""

    source: ClassVar[str | None] = "google-merchant"
    signature = ("id", "image_link", "availability, item_group_id, condition")
    spellings: ClassVar = {
        "article_id": "id",
        "style_id": "item_group_id",
        "title": "title",
        "url": "link",
        "price": "price",
        "images": "image_link, additional_image_link",
        "eans": "gtin",
        "category": "product_type",
        "colour": "color, colour",
        **{name: name for name in ("brand", "size", *_OTHER_OPTIONS)},
    }
    parsers: ClassVar = {"category": _categories, "colour": _slashed, "material": _slashed}

    def __init__(self, header: Header, options: CatalogOptions) -> None:
        super().__init__(header, options)
        self._taxonomy = header.text("google_product_category")

    def key(self, row: Row) -> str:
        """Marked, since an item outside a group may have the same id as a group."""
        group = self.fields.code("style_id", row)
        return f" {group}" if group else self.fields.code("article_id", row)

    def style(self, key: str, rows: list[Row]) -> Style:
        variants = [self.fields.read(row) for row in rows]
        by_colour: dict[str, list[Variant]] = {}
        for variant in variants:
            # The taxonomy may be given as a bare number.
            if (taxonomy := self._taxonomy(variant.row)) and not taxonomy.isdecimal():
                variant.attributes.setdefault("category", _categories(taxonomy))
            if variant.style_id:
                variant.name_look_by("colour")
                by_colour.setdefault(variant.look.get("colour", "").casefold(), []).append(variant)
                if variant.article_id:
                    variant.attributes["sku"] = [variant.article_id]
        for alike in by_colour.values():
            for option in _OTHER_OPTIONS:
                values = [each.attributes[option] for each in alike if option in each.attributes]
                if len({str(each).casefold() for each in values}) > 1:
                    for variant in alike:
                        variant.name_look_by(option)
        return Style(key.strip(), variants)
