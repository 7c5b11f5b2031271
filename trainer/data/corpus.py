"""A pack indexed by article: a few numbers for each article and photo in memory, the rest on disk."""

from array import array
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from infra.attributes import category_of
from infra.errors import FashionDNAError
from trainer.data.labels import LabelCollector, Labels, Mask, folded
from trainer.data.pack import STREET, Pack, Packed
from trainer.data.splits import Indices, Joins, Split, split_at

NO_KIND = -1


@dataclass(frozen=True)
class Corpus:
    pack: Pack
    catalogs: list[str]
    sources: list[str]
    kinds: list[str]
    labels: Labels
    # For each article. Of records that an EAN joins, the first speaks for all.
    record: Indices
    catalog: Indices
    kind: Indices
    style: Indices
    position: NDArray[np.float64]
    """Its style's place between 0 and 1, which decides the split."""
    first_photo: Indices
    """One longer than the rest. An article's photos are side by side, with the street photos last."""
    # For each photo.
    span: NDArray[np.intp]
    source: Indices
    is_street: Mask

    @classmethod
    def open(cls, folder: Path) -> Self:
        pack, joins, labels = Pack(folder), Joins(), LabelCollector()
        catalogs: dict[str, int] = {}
        sources: dict[str, int] = {}
        kinds: dict[str, int] = {}
        record_rows, photo_rows = array("q"), array("q")
        for number, (position, record) in enumerate(pack.records()):
            joins.add(record.article_id, record.style_id, record.eans, record.is_same_as)
            labels.add(number, record.attributes)
            source, kind = _number(sources, record.source or record.catalog), garment_kind(record)
            catalog = _number(catalogs, record.catalog)
            record_rows.extend((position, catalog, source, _number(kinds, kind) if kind else NO_KIND))
            for span in record.photos:
                photo_rows.extend((number, source, False, *span))
            for span in record.street_photos:
                photo_rows.extend((number, _number(sources, STREET), True, *span))
        if not record_rows:
            raise FashionDNAError("there is no article with readable photos")

        records, photos = np.asarray(record_rows).reshape(-1, 4), np.asarray(photo_rows).reshape(-1, 5)
        article_of, (style_of, positions) = joins.articles(), joins.styles()
        first = np.unique(article_of, return_index=True)[1]
        photos = photos[np.lexsort((photos[:, 2], article_of[photos[:, 0]]))]
        return cls(
            pack,
            list(catalogs),
            list(sources),
            list(kinds),
            labels.finish(article_of, records[:, 2], len(sources)),
            record=records[first, 0],
            catalog=records[first, 1],
            kind=records[first, 3],
            style=style_of[first],
            position=positions[style_of[first]],
            first_photo=np.searchsorted(article_of[photos[:, 0]], np.arange(len(first) + 1)),
            span=photos[:, 3:],
            source=photos[:, 1],
            is_street=photos[:, 2].astype(bool),
        )

    def __len__(self) -> int:
        return len(self.record)

    @cached_property
    def split(self) -> Indices:
        return split_at(self.position)

    @cached_property
    def main_source(self) -> Indices:
        """For each article, the source of its first photo."""
        return self.source[self.first_photo[:-1]]

    @cached_property
    def owner(self) -> Indices:
        """For each photo, its article."""
        return np.repeat(np.arange(len(self)), np.diff(self.first_photo))

    def articles(self, *splits: Split) -> Indices:
        return np.flatnonzero(np.isin(self.split, splits))

    def training_photos(self) -> Indices:
        return np.flatnonzero(self.split[self.owner] == Split.TRAIN)

    def photos_of(self, article: int) -> Indices:
        return np.arange(self.first_photo[article], self.first_photo[article + 1])

    def shop_photos_of(self, article: int) -> Indices:
        photos = self.photos_of(article)
        return photos[~self.is_street[photos]]

    def photo(self, number: int) -> bytes:
        return self.pack.photo(*self.span[number].tolist())

    def details(self, article: int) -> Packed:
        return self.pack.record(int(self.record[article]))


def garment_kind(record: Packed) -> str:
    """The category's last word in the singular, so that one source's "Dresses" meets another's "long dress"."""
    word = folded(category_of(record.attributes) or "").rpartition(" ")[2]
    if word.endswith(("ss", "sses")):
        return word.removesuffix("es")
    return word.rstrip("s")


def _number(numbers: dict[str, int], name: str) -> int:
    return numbers.setdefault(name, len(numbers))
