"""schema.org's Product and ProductGroup, in the terms of a merchant feed."""

from collections.abc import Iterator
from html import unescape
from typing import Any

Thing = dict[str, Any]
Item = dict[str, list[str]]

_PRODUCT_TYPES = {"Product", "ProductGroup", "ProductModel", "IndividualProduct"}
_GTINS = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8")
# Only these lead to the page's own product. Others lead to related products and reviews.
_CONTAINERS = ("@graph", "mainEntity")


def product_items(data: list[Any]) -> list[Item]:
    """An item for each variant. Takes JSON-LD, or microdata as extruct gives it."""
    things = list(_things(data))
    by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
    graph = _Graph(by_id)
    products = [thing for thing in things if _is_product(thing)]
    listed = {id(variant) for product in products for variant in graph.things(product, "hasVariant")}
    groups = {id(group) for product in products for group in graph.things(product, "isVariantOf")}
    items = []
    for product in products:
        if variants := graph.things(product, "hasVariant"):
            items += [graph.item(variant, product) for variant in variants]
        elif id(product) not in listed and id(product) not in groups:
            items.append(graph.item(product, next(iter(graph.things(product, "isVariantOf")), {})))
    return items


def _things(data: Any) -> Iterator[Thing]:
    for thing in map(_as_json_ld, _listed(data)):
        if isinstance(thing, dict):
            yield thing
            for name in _CONTAINERS:
                yield from _things(thing.get(name))


def _as_json_ld(value: Any) -> Any:
    if isinstance(value, dict) and isinstance(value.get("properties"), dict):
        return {"@type": value.get("type"), **value["properties"]}
    return value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _is_product(thing: Thing) -> bool:
    names = (str(kind).replace(":", "/").rpartition("/")[2] for kind in _listed(thing.get("@type")))
    return not _PRODUCT_TYPES.isdisjoint(names)


class _Graph:
    """Reads properties, following references to the page's other things."""

    def __init__(self, by_id: dict[str, Thing]) -> None:
        self._by_id = by_id

    def _values(self, thing: Thing, name: str) -> list[Any]:
        values = map(_as_json_ld, _listed(thing.get(name)))
        return [
            self._by_id.get(str(each.get("@id")), each) if isinstance(each, dict) else each for each in values
        ]

    def things(self, thing: Thing, name: str) -> list[Thing]:
        return [value for value in self._values(thing, name) if isinstance(value, dict)]

    def texts(self, thing: Thing, *names: str, inner: tuple[str, ...] = ("name", "@value")) -> list[str]:
        """Of the first of `names` that has any. A value that is a thing is told by its `inner` property."""
        for name in names:
            values = (
                next((value[key] for key in inner if key in value), None)
                if isinstance(value, dict)
                else value
                for value in self._values(thing, name)
            )
            if texts := [
                text for value in values if type(value) in (str, int, float) and (text := str(value).strip())
            ]:
                return texts
        return []

    def item(self, variant: Thing, group: Thing) -> Item:
        product = group | variant
        offers = self.things(product, "offers")
        offers += [
            inner
            for offer in offers
            for name in ("offers", "priceSpecification")
            for inner in self.things(offer, name)
        ]
        audiences = self.things(product, "audience")
        group_id = self.texts(group, "productGroupID", "sku", "productID", "@id", "name")
        words = {
            "title": self.texts(group, "name") or self.texts(product, "name"),
            "brand": self.texts(product, "brand", "manufacturer"),
            "product_type": self.texts(product, "category"),
            "gender": [
                text.rpartition("/")[2] for each in audiences for text in self.texts(each, "suggestedGender")
            ],
            **{name: self.texts(product, name) for name in ("color", "size", "pattern", "material")},
        }
        # Many shops' templates escape text for HTML inside JSON too.
        return {name: [unescape(text) for text in texts] for name, texts in words.items()} | {
            "id": self._first([variant, *offers], "sku", "productID", "mpn", *_GTINS),
            "item_group_id": (self.texts(variant, "inProductGroupWithID") or group_id)[:1],
            "link": self._first([product, *offers], "url"),
            "price": self._first(offers, "price", "lowPrice"),
            "image_link": self.texts(product, "image", inner=("contentUrl", "url")),
            "gtin": [gtin for each in (variant, *offers) for gtin in self.texts(each, *_GTINS)],
        }

    def _first(self, things: list[Thing], *names: str) -> list[str]:
        return [text for thing in things for text in self.texts(thing, *names)][:1]
