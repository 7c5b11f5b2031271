"""Finding an attribute under the names that shops give it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

# Each in order of preference.
CATEGORY = ("category", "categories", "product_type", "article_type", "garment_type", "type", "class")
COLOUR = ("colour", "color", "base_colour", "base_color", "colours", "colors")
BRAND = ("brand", "brand_name", "vendor", "manufacturer")

Attributes = Mapping[str, Sequence[str]] | Iterable[tuple[str, Sequence[str]]]  # the lake gives pairs


@lru_cache(4096)
def folded(name: str) -> str:
    """The same for `Product Type`, `productType` and `product_type`."""
    return re.sub(r"[\W_]+", "", name).casefold()


def values_of(attributes: Attributes | None, names: Sequence[str]) -> Sequence[str]:
    """Of the first of `names` that has any."""
    found = dict(attributes or ())
    if values := found.get(names[0]):
        return values
    found = {folded(name): values for name, values in found.items() if values}
    return next((found[name] for name in map(folded, names) if name in found), ())


def category_of(attributes: Attributes | None) -> str | None:
    return next(filter(None, values_of(attributes, CATEGORY)), None)
