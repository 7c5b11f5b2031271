"""A map from text to text on disk, so that a service's memory does not grow with the catalogue."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal


class DiskMap:
    """Safe across threads. Without a path it is a temporary file that vanishes with the process."""

    def __init__(self, path: Path | None = None) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path or "", check_same_thread=False, timeout=60)
        self._db.executescript(
            f"PRAGMA journal_mode = {'WAL' if path else 'OFF'};"
            f"PRAGMA synchronous = {'NORMAL' if path else 'OFF'};"
            "PRAGMA cache_size = -16000;"
            "CREATE TABLE IF NOT EXISTS map (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
        )

    def get(self, key: str) -> str | None:
        with self._lock:
            row = self._db.execute("SELECT value FROM map WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __setitem__(self, key: str, value: str) -> None:
        self.update([(key, value)])

    def update(self, items: Iterable[tuple[str, str]]) -> None:
        with self._lock, self._db:
            self._db.executemany("INSERT OR REPLACE INTO map VALUES (?, ?)", items)

    def values(self, by: Literal["key", "rowid"] = "key") -> Iterator[str]:
        """In order of key, or of last change. The map must not change meanwhile."""
        return (value for (value,) in self._db.execute(f"SELECT value FROM map ORDER BY {by}"))

    def discard(self, key: str) -> None:
        with self._lock, self._db:
            self._db.execute("DELETE FROM map WHERE key = ?", (key,))

    def clear(self) -> None:
        with self._lock, self._db:
            self._db.execute("DELETE FROM map")
