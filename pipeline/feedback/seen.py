"""A set of 64-bit fingerprints on disk, as sorted runs that are searched in place.

It is a copy of one partition of `feedback.seen`. Each file is named after the offset up to which it and the
earlier ones are complete, so a restart reads only the topic's tail. A B-tree would rewrite a page for every
fingerprint, since they are scattered; runs are written in one piece.
"""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Fingerprints = NDArray[np.uint64]

SHORTEST_RUN = 32_768
# Bounds the memory of a merge, at 64 MiB.
LONGEST_RUN = 8 * 1024 * 1024


def _among(wanted: Fingerprints, run: Fingerprints) -> NDArray[np.bool_]:
    if not len(run):
        return np.zeros(len(wanted), bool)
    return np.asarray(run[np.minimum(np.searchsorted(run, wanted), len(run) - 1)] == wanted)


def _merged(one: Fingerprints, other: Fingerprints) -> Fingerprints:
    both = np.concatenate([one, other])
    both.sort()
    return both


def _is_whole(run: Path) -> bool:
    try:
        np.load(run, "r")
    except (ValueError, EOFError):
        return False
    return True


class Seen:
    def __init__(self, folder: Path, end: int) -> None:
        """`end` is the partition's."""
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._runs = sorted(folder.glob("*.npy"))
        self._recent: Fingerprints = np.empty(0, np.uint64)
        # It is ahead of a Kafka that was restored from a backup.
        if self.stored_offset > end or not all(map(_is_whole, self._runs)):
            while self._runs:
                self._runs.pop().unlink()

    @property
    def stored_offset(self) -> int:
        return int(self._runs[-1].stem) if self._runs else 0

    def has(self, wanted: Fingerprints) -> NDArray[np.bool_]:
        """Fastest for sorted ones."""
        found = _among(wanted, self._recent)
        for path in self._runs:  # mapped only for the moment, so the pages stay the system's to reclaim
            found |= _among(wanted, np.load(path, "r"))
        return found

    def add(self, new: Fingerprints, offset: int) -> None:
        """With these, the set has everything before `offset`."""
        self._recent = _merged(self._recent, new)
        if len(self._recent) >= SHORTEST_RUN and offset > self.stored_offset:
            self._store(self._recent, offset)
            self._recent = np.empty(0, np.uint64)

    def _store(self, run: Fingerprints, offset: int) -> None:
        """Runs of like length are merged, which keeps them few. A kill only leaves fingerprints in two."""
        absorbed = []
        while self._runs:
            last = np.load(self._runs[-1], "r")
            if len(last) > 2 * len(run) or len(last) + len(run) > LONGEST_RUN:
                break
            run = _merged(last, run)
            absorbed.append(self._runs.pop())
        unfinished = self._folder / "unfinished"
        with unfinished.open("wb") as file:
            np.save(file, run)
            file.flush()
            os.fsync(file.fileno())
        self._runs.append(unfinished.rename(self._folder / f"{offset:020d}.npy"))
        for path in absorbed:
            path.unlink()
