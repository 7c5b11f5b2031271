"""A shop's own table, read by its column names."""

from typing import ClassVar

from infra.catalog.columns import Header
from infra.catalog.layouts.base import Layout
from infra.catalog.options import CatalogOptions
from infra.catalog.variants import Style, Variant
from infra.errors import FashionDNAError
from infra.tables import Row

_SKU = "sku, variant sku, variant id"


class PlainTable(Layout):
    """Rows with one id are one article. Where the ids are of sizes, so are the rows of a style's colour."""

    spellings: ClassVar = {
        "article_id": "article id, article, article number, article no, article code, artikelnummer, id, "
        f"product id, item id, product code, item number, item no, {_SKU}",
        "style_id": "style id, style code, style number, style no, parent id, parent sku, parent, "
        "item group id",
        "title": "title, name, product name, product title, article name, product display name",
        "images": "images, image, image url, image urls, image link, image path, image file, image src, "
        "main image, photos, photo, photo url, picture, pictures, picture url, img, img url, bild, filename, "
        "additional images, additional image link",
        "eans": "eans, ean, ean code, gtin, gtins, barcode, barcodes, upc",
        "url": "url, link, product url",
        "price": "price, retail price, price eur, price usd, price gbp, preis, prix",
        "source": "source",
        "updated_at": "updated at, updated, last updated, modified, last modified",
        "withdrawn": "withdrawn",
    }

    def __init__(self, header: Header, options: CatalogOptions) -> None:
        super().__init__(header, options)
        positions, used = self.fields.positions, self.fields.used()
        self.fields.add_attributes(
            (name, position) for position, name in enumerate(header.names) if name and position not in used
        )
        ids_are_of_sizes = (
            "size" in positions
            and positions.get("article_id") == [header.find(_SKU)]
            and "article_id" not in options.columns
        )
        self._by_style = {"style_id", "colour"} <= positions.keys() and (
            ids_are_of_sizes or "article_id" not in positions
        )
        if self._by_style and "article_id" in positions:
            positions["sku"] = positions["article_id"]
        if "article_id" not in positions and not self._by_style:
            raise _missing("article_id", header)
        if "images" not in positions and "withdrawn" not in positions:
            raise _missing("images", header)

    def key(self, row: Row) -> str:
        return super().key(row) if self._by_style else self.fields.code("article_id", row)

    def style(self, key: str, rows: list[Row]) -> Style:
        variants = [self.fields.read(row) for row in rows]
        if self._by_style:
            for variant in variants:
                if variant.style_id:
                    variant.name_look_by("colour")
        elif len(variants) > 1:
            _refuse_mixed_colourways(key, variants)
        return Style(key, variants)


def _refuse_mixed_colourways(article_id: str, variants: list[Variant]) -> None:
    pictured = [each for each in variants if "colour" in each.attributes and each.images]
    for other in pictured[1:]:
        first = pictured[0]
        if other.images != first.images and _colour(other).casefold() != _colour(first).casefold():
            other.problem = (
                f"{article_id} is {_colour(other)} here and {_colour(first)} on line {first.row.line}; "
                "if this is a style's id, name its column with --column style_id=COLUMN"
            )


def _colour(variant: Variant) -> str:
    return "/".join(variant.attributes["colour"])


def _missing(field: str, header: Header) -> FashionDNAError:
    return FashionDNAError(
        f"no column holds {field}; name it with --column {field}=COLUMN, out of {header.listed()}"
    )
