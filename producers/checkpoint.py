"""How far an interrupted import got."""

from pathlib import Path

from infra.settings import Settings
from infra.stores.objects import digest


class Checkpoint:
    """Belongs to one state of one file, read in one way: after a change, the import starts over."""

    def __init__(self, settings: Settings, catalog: Path, how_read: str) -> None:
        status = catalog.stat()
        self._state = digest(f"{status.st_size} {status.st_mtime_ns} {how_read}".encode())
        self._file = settings.folder("onboard") / f"{digest(bytes(catalog.resolve()))}.checkpoint"

    def load(self) -> int:
        state, _, finished = (self._file.read_text() if self._file.exists() else "").partition(" ")
        return int(finished or 0) if state == self._state else 0

    def save(self, finished: int) -> None:
        self._file.write_text(f"{self._state} {finished}")

    def clear(self) -> None:
        self._file.unlink(missing_ok=True)
