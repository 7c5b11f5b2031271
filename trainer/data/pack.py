"""Records and their renditions in two flat files: a run's snapshot, and a version's held-out sample."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import orjson
from pydantic import Field

from schemas.events import ArticleDetails

PHOTOS_FILE = "photos.bin"
RECORDS_FILE = "records.jsonl"
STREET = "street photos"


@dataclass(frozen=True)
class Record:
    """One source's account of an article."""

    catalog: str
    details: ArticleDetails
    photos: list[bytes]
    street_photos: list[bytes]
    is_same_as: dict[str, bool] = field(default_factory=dict)
    """What staff decided about this record and another, by the other's id."""


class Packed(ArticleDetails):
    """A record as it is stored, with an (offset, size) in place of each photo."""

    catalog: str
    photos: list[tuple[int, int]]
    street_photos: list[tuple[int, int]]
    is_same_as: dict[str, bool] = Field(default_factory=dict)


def write_pack(records: Iterable[Record], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / PHOTOS_FILE).open("wb") as photos, (folder / RECORDS_FILE).open("wb") as lines:
        for record in records:
            packed = Packed(
                **record.details.details(),
                catalog=record.catalog,
                is_same_as=record.is_same_as,
                photos=[(photos.tell(), photos.write(photo)) for photo in record.photos],
                street_photos=[(photos.tell(), photos.write(photo)) for photo in record.street_photos],
            )
            lines.write(orjson.dumps(packed.model_dump(exclude_defaults=True)) + b"\n")


@dataclass(frozen=True)
class Pack:
    """Holds no open file, so threads and processes can share it."""

    folder: Path

    def records(self) -> Iterator[tuple[int, Packed]]:
        """Each with the position that `record` takes."""
        position = 0
        with (self.folder / RECORDS_FILE).open("rb") as lines:
            for line in lines:
                yield position, Packed.model_validate_json(line)
                position += len(line)

    def record(self, position: int) -> Packed:
        with (self.folder / RECORDS_FILE).open("rb") as lines:
            lines.seek(position)
            return Packed.model_validate_json(lines.readline())

    def photo(self, offset: int, size: int) -> bytes:
        with (self.folder / PHOTOS_FILE).open("rb", buffering=0) as photos:
            return os.pread(photos.fileno(), size, offset)
