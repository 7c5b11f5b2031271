"""A folder of photos as a catalogue: an article a photo."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from infra.catalog.addresses import PHOTO_SUFFIXES
from infra.catalog.entries import BadRow, Entry, entry_from


def kind_of(path: Path) -> str:
    return path.suffix[1:].lower()


def visible_files(folder: Path) -> Iterator[Path]:
    """In the same order on every machine. Raises OSError on a folder that cannot be listed."""
    visited = set()
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX", "@eaDir")))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


def _raise(error: OSError) -> None:
    raise error


def read_photos(files: Iterable[Path], source: str | None) -> Iterator[Entry]:
    first_named: dict[str, str] = {}
    photos = (file for file in files if kind_of(file) in PHOTO_SUFFIXES)
    for number, photo in enumerate(photos, 1):
        # macOS stores an accent apart from its letter.
        article_id = unicodedata.normalize("NFC", photo.stem).strip()
        address = os.fsencode(photo).decode(errors="replace")
        if address != str(photo):
            yield BadRow(number, f"the name of {address} is not valid text; rename it", None, address)
        elif (first := first_named.setdefault(article_id, address)) != address:
            yield BadRow(number, f"{address} has the same name as {first}; rename one", article_id, address)
        else:
            yield entry_from(
                {"article_id": article_id, "images": [address], "source": source}, number, photo.as_posix
            )
