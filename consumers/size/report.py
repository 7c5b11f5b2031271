"""The raised flags, as the scorer has left them in the lake."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from infra.settings import Settings
from infra.stores.lake import of_version, read_table
from schemas import tables

EXPORTED = (
    *("article_id", "title", "category", "flag", "certainty", "too_small", "too_large", "buyers"),
    *("said_too_small", "said_too_large", "flagged_on", "returns_until_flag", "reason"),
)

Row = dict[str, Any]


def raised_flags(settings: Settings, version: str) -> list[Row]:
    """Those that cost the most returns come first."""
    predicate = f"flag IS NOT NULL AND {of_version(version)}"
    flags: list[Row] = read_table(settings, tables.SIZE_SCORES, predicate=predicate).to_pylist()
    return sorted(flags, key=lambda row: (-row[f"said_{row['flag']}"], -row["certainty"], row["article_id"]))


def sheet(settings: Settings, version: str) -> list[list[object]]:
    """The raised flags, under the headings in EXPORTED."""
    articles = read_table(settings, tables.EMBEDDINGS, ["article_id", "title"], of_version(version))
    titles = dict(zip(*articles.to_pydict().values(), strict=True))
    titled = (row | {"title": titles.get(row["article_id"])} for row in raised_flags(settings, version))
    return [[row[name] for name in EXPORTED] for row in titled]


def returns_until_flag(flags: Sequence[Row]) -> dict[str, float] | None:
    """The means over the flags that photos had a part in."""
    aided = [row for row in flags if row["prior"] == "photos" and row["buyers"]]
    if not aided:
        return None
    return {
        "with_photos": round(fmean(row["returns_until_flag"] for row in aided), 1),
        "without_photos": round(fmean(map(_returns_without_photos, aided)), 1),
    }


def _returns_without_photos(row: Row) -> int:
    """Where the category's prior has not raised the flag yet, all the returns so far."""
    needed = row["returns_until_flag_without_photos"]
    return int(row["said_too_small"] + row["said_too_large"] if needed is None else needed)
