"""Backbone features on disk, made by the engine that serves, so that training sees what serving will."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from infra.errors import FashionDNAError
from pipeline.engines.base import Engine
from pipeline.model.folder import Floats
from pipeline.photos.decode import PhotoError
from trainer.console import Console
from trainer.data.augment import alter
from trainer.data.corpus import Corpus
from trainer.data.threads import map_ahead

SAVE_SECONDS = 5


class Views(NamedTuple):
    """The rows of a feature file, and the photo that each is made from."""

    rows: int
    photo: Callable[[int], bytes]


def plain_views(corpus: Corpus) -> Views:
    return Views(len(corpus.span), corpus.photo)


def altered_views(corpus: Corpus, photos: Sequence[int], each: int, seed: Sequence[int]) -> Views:
    """`each` rows for each of `photos`, side by side. A photo's views do not depend on the other photos."""

    def photo(row: int) -> bytes:
        number, view = photos[row // each], row % each
        return alter(corpus.photo(number), np.random.default_rng([*seed, number * each + view]))

    return Views(len(photos) * each, photo)


def open_features(path: Path) -> Floats:
    """[rows, width], memory-mapped."""
    return np.asarray(np.load(path, mmap_mode="r"))


def extract(views: Views, engine: Engine, path: Path, work: str, console: Console) -> Floats:
    """Fills the file at `path`, from wherever an earlier call was stopped."""
    if not views.rows:
        return np.empty((0, 0), np.float32)
    marker = path.with_suffix(".done")
    resumed = done = int(marker.read_text() or 0) if marker.exists() else 0

    def encode(start: int) -> Floats:
        rows = range(start, min(start + engine.batch_size, views.rows))
        features = engine.encode([views.photo(row) for row in rows])
        if error := next((each for each in features if isinstance(each, PhotoError)), None):
            raise FashionDNAError(f"a stored photo is damaged: {error}")
        return np.array(features, np.float32)

    stored, saved = np.load(path, mmap_mode="r+") if done else None, time.monotonic()
    with console.progress(work, lambda: views.rows - resumed) as update:
        for batch in map_ahead(encode, range(done, views.rows, engine.batch_size), engine.lanes):
            if stored is None:
                stored = np.lib.format.open_memmap(path, "w+", np.float32, (views.rows, batch.shape[1]))
            stored[done : done + len(batch)] = batch
            done += len(batch)
            update(done - resumed)
            if done == views.rows or time.monotonic() - saved > SAVE_SECONDS:
                stored.flush()
                marker.write_text(str(done))
                saved = time.monotonic()
    return open_features(path)
