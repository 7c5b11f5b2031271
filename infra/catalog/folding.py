"""Folds the sizes of a style into one article a colourway."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from infra.catalog.addresses import PhotoBase
from infra.catalog.entries import BadRow, Entry, entry_from
from infra.catalog.variants import Style, Variant


def fold(style: Style, photos: PhotoBase, source: str | None) -> Iterator[tuple[Variant, Entry]]:
    """Each article, or the reason why there is none, with its first row."""
    colourways: dict[tuple[str, ...], list[Variant]] = {}
    for variant in style.variants:
        colourways.setdefault(tuple(map(str.casefold, variant.look_values())), []).append(variant)
    parents = [style.parent] if style.parent else []

    for variants, images in zip(colourways.values(), _photos(style, colourways), strict=True):
        first = variants[0]
        # The least spelling, so that the order of the rows cannot change the id.
        article_id = "-".join([style.id, *min(variant.look_values() for variant in variants)])
        fields: dict[str, Any] = {
            "article_id": article_id,
            "source": _first(variant.source for variant in variants + parents) or source,
            "updated_at": max((each.updated_at for each in variants if each.updated_at), default=None),
        }
        on_sale = [variant for variant in variants if not variant.withdrawn]
        if not on_sale or (style.parent and style.parent.withdrawn):
            fields["withdrawn"] = True
        elif faulty := next((variant for variant in parents + on_sale if variant.problem), None):
            yield first, BadRow(faulty.row.line, str(faulty.problem), article_id, faulty.row.as_text())
            continue
        elif not images:
            reason = "the colourway has no photo of its own" if first.look else "the article has no photo"
            yield first, BadRow(first.row.line, reason, article_id, first.row.as_text())
            continue
        else:
            fields |= _details(on_sale, parents)
            fields["images"] = _distinct(map(photos.resolve, images))
        yield first, entry_from(fields, first.row.line, first.row.as_text)


def _details(variants: list[Variant], parents: list[Variant]) -> dict[str, Any]:
    attributes: dict[str, list[str]] = {}
    for variant in variants:
        for name, values in variant.attributes.items():
            attributes.setdefault(name, []).extend(values)
    for parent in parents:
        attributes = parent.attributes | attributes
    prices = [variant.price for variant in variants if variant.price is not None]
    return {
        "style_id": _first(variant.style_id for variant in parents + variants),
        "title": _first(parent.title for parent in parents) or _first(map(_title_without_size, variants)),
        "url": _first(variant.url for variant in variants + parents),
        "price": min(prices, default=parents[0].price if parents else None),
        "eans": _distinct(ean for variant in variants for ean in variant.eans)
        or _distinct(ean for parent in parents if not variants[0].look for ean in parent.eans),
        # Sorted, so that moving a column does not look like a change.
        "attributes": {name: _distinct(attributes[name]) for name in sorted(attributes)},
    }


def _title_without_size(variant: Variant) -> str:
    size = "".join(variant.attributes.get("size", ()))
    if size and variant.title.endswith(size):
        rest = variant.title.removesuffix(size)
        if ending := re.search(r"( [-\u2013/|]|,| ?[-\u2013,/|]? [Ss]ize:?) $", rest):
            return rest[: ending.start()]
    return variant.title


def _photos(style: Style, colourways: dict[tuple[str, ...], list[Variant]]) -> list[list[str]]:
    """For each colourway: its variants' photos, then those of the gallery that can only be its own."""
    photos = [[image for variant in variants for image in variant.images] for variants in colourways.values()]
    gallery = style.parent.images if style.parent else []
    if len(photos) == 1:
        return [photos[0] + gallery]
    taken = {image for images in photos for image in images}
    names = [_words(" ".join(look)) for look in colourways]
    unnamed: list[str] = []
    for image in (image for image in gallery if image not in taken):
        file_name = unquote(image.partition("?")[0].rpartition("/")[2])
        words = _words(f"{file_name} {style.captions.get(image, '')}")
        named = [index for index, name in enumerate(names) if name and name <= words]
        # A photo of Navy Blue names Blue as well.
        closest = [index for index in named if all(names[other] <= names[index] for other in named)]
        (photos[closest[0]] if closest else unnamed).append(image)
    # Shops often leave the default colour to the gallery. With two left, it could be either.
    bare = sum(not images for images in photos)
    return [images or unnamed for images in photos] if bare in (1, len(photos)) else photos


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", text.casefold()))


def _first(texts: Iterable[str]) -> str | None:
    return next(filter(None, texts), None)


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))
