"""A file is read to its end before anything is published.

A file that has to be saved again is another file, so what was published of it would count twice.
"""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

import polars as pl

# As many as are sorted by article at once.
PART_BYTES = 128 * 1024 * 1024


class Spool:
    """Holds one part in memory, and the others in temporary files."""

    def __init__(self) -> None:
        self._files: list[IO[bytes]] = []
        self._held: list[pl.DataFrame] = []
        self.rows = 0

    def add(self, events: pl.DataFrame) -> None:
        if sum(each.estimated_size() for each in self._held) > PART_BYTES:
            self._files.append(TemporaryFile())  # noqa: SIM115
            pl.concat(self._held).write_parquet(self._files[-1], compression="lz4")
            self._held = []
        self._held.append(events)
        self.rows += len(events)

    def parts(self) -> Iterator[pl.DataFrame]:
        """In the order in which they came. Read once."""
        for file in self._files:
            with file:
                file.seek(0)
                yield pl.read_parquet(file)
        if self._held:
            yield pl.concat(self._held)
