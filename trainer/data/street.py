"""Street photos paired with their shop articles: a table of pairs, and boxes in it or in a COCO file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from infra.errors import FashionDNAError
from infra.photo_files import is_local
from infra.tables import TableOptions, column_key, open_table
from infra.tables.rows import Cell, text_of
from pipeline.detector.photo import Box, Photo
from pipeline.photos.decode import make_rendition

_PHOTO_COLUMNS = ("queryimage", "photo", "image")
_BOX_COLUMNS = ("x", "y", "width", "height")


class StreetPhoto(NamedTuple):
    address: str
    box: Box | None


def read_pairs(table: Path, coco: Path | None) -> dict[str, list[StreetPhoto]]:
    """The street photos of each article id."""
    boxes = _read_boxes(coco) if coco else {}
    pairs = defaultdict(list)
    for line, row in _rows(table):
        article_id = text_of(row["articleid"])
        address = text_of(next(row[name] for name in _PHOTO_COLUMNS if name in row))
        if is_local(address):
            address = str((table.parent / address).resolve())
        box = boxes.get((address, article_id)) or boxes.get((address, None))
        if any(row.get(name, "") != "" for name in _BOX_COLUMNS):
            try:
                box = _box(row[name] for name in _BOX_COLUMNS)
            except (KeyError, ValueError):
                raise FashionDNAError(f"{table}, line {line}: a box is x, y, width and height") from None
        pairs[article_id].append(StreetPhoto(address, box))
    return dict(pairs)


def street_rendition(photo: bytes, box: Box | None) -> bytes:
    """Cut as a search cuts it. Raises PhotoError."""
    return Photo.decode(photo).crop(box) if box else make_rendition(photo)


def _box(numbers: Iterable[Cell]) -> Box:
    x, y, width, height = map(float, numbers)
    return x, y, width, height


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Cell]]]:
    table = open_table(path, ("articleid", *_PHOTO_COLUMNS, *_BOX_COLUMNS), TableOptions())
    names = [column_key(name) for name in table.header]
    if "articleid" not in names or not set(_PHOTO_COLUMNS) & set(names):
        raise FashionDNAError(f"{path} needs the columns article_id and photo (or query_image)")
    for row in table.rows:
        if row.problem:
            raise FashionDNAError(f"{path}, line {row.line}: {row.problem}")
        yield row.line, dict(zip(names, row.cells, strict=True))


def _read_boxes(path: Path) -> dict[tuple[str, str | None], Box]:
    """By photo, and by the annotation's `article_id` where it has one. Of several boxes, the largest."""
    try:
        coco = orjson.loads(path.read_bytes())
        files = {image["id"]: str((path.parent / image["file_name"]).resolve()) for image in coco["images"]}
        boxes: dict[tuple[str, str | None], Box] = {}
        for each in sorted(coco["annotations"], key=lambda each: each["bbox"][2] * each["bbox"][3]):
            article_id = str(each["article_id"]) if "article_id" in each else None
            boxes[files[each["image_id"]], article_id] = _box(each["bbox"][:4])
    except (ValueError, LookupError, TypeError) as error:
        raise FashionDNAError(f"{path} is not a COCO file of boxes: {error!r}") from None
    return boxes
