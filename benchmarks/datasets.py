"""The labelled catalogues that quality is measured on, and their split into two halves."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Article:
    article_id: str
    style_id: str
    photos: list[Path]
    attributes: dict[str, list[str]]

    @property
    def held_out(self) -> bool:
        """Nothing is fitted or chosen on this half. It goes by style, so no colourway is in both."""
        return hashlib.sha256(self.style_id.encode()).digest()[0] % 2 == 1


def read_articles(folder: Path) -> list[Article]:
    records = map(json.loads, (folder / "catalog.jsonl").read_text().splitlines())
    return [
        Article(
            record["article_id"],
            record.get("style_id") or record["article_id"],
            [folder / name for name in record["images"]],
            record["attributes"],
        )
        for record in records
    ]
