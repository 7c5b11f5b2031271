"""The articles that a new one is compared with: their records on disk, and their vectors in memory."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from consumers.checks.neighbours import Neighbours, Vectors
from infra.diskmap import DiskMap
from infra.kafka.changes import Changes
from schemas.records import DIMENSIONS, Embedding

HOLDERS_PER_EAN = 4


class Catalogue:
    def __init__(self) -> None:
        self.neighbours = Neighbours()
        self._records = DiskMap()
        self._holders = DiskMap()  # a barcode to the last articles that had it, an id a line

    def __len__(self) -> int:
        return len(self.neighbours)

    def __iter__(self) -> Iterator[Embedding]:
        return map(Embedding.model_validate_json, self._records.values())

    def get(self, article_id: str) -> Embedding | None:
        text = self._records.get(article_id)
        return Embedding.model_validate_json(text) if text else None

    def apply(self, changes: Changes) -> set[str]:
        """Returns the articles that were known already with the same photos."""
        same = {
            record.article_id
            for record in changes.records
            if (known := self.get(record.article_id)) and known.photos == record.photos
        }
        moved = [record for record in changes.records if record.article_id not in same]
        self.neighbours.put([record.article_id for record in moved], vectors(moved))
        self.neighbours.remove(changes.withdrawn)
        self._records.update((record.article_id, record.model_dump_json()) for record in changes.records)
        for article_id in changes.withdrawn:
            self._records.discard(article_id)
        for record in changes.records:
            for code in barcodes(record):
                holders = dict.fromkeys([record.article_id, *self._holder_ids(code)])
                self._holders[code] = "\n".join(list(holders)[:HOLDERS_PER_EAN])
        return same

    def sharing_a_barcode(self, article: Embedding) -> Iterator[tuple[Embedding, tuple[str, str]]]:
        """Each other article once, with the EAN as either of them writes it."""
        own = barcodes(article)
        others = dict.fromkeys(holder for code in own for holder in self._holder_ids(code))
        for other in filter(None, (self.get(each) for each in others if each != article.article_id)):
            theirs = barcodes(other)
            if code := min(own.keys() & theirs.keys(), default=None):
                yield other, (own[code], theirs[code])

    def _holder_ids(self, code: str) -> list[str]:
        return (self._holders.get(code) or "").splitlines()


def vectors(articles: Sequence[Embedding]) -> Vectors:
    return np.array([article.embedding for article in articles], np.float32).reshape(-1, DIMENSIONS)


def barcodes(article: Embedding) -> dict[str, str]:
    """Each EAN under its 14-digit form, in which a UPC and its EAN agree. Fillers like 00000000 are left out."""
    return {
        ean.zfill(14): ean for ean in article.eans if re.fullmatch(r"\d{8,14}", ean) and len(set(ean)) > 1
    }
