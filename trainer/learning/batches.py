"""A step's input, read from disk: cached features in the fast mode, freshly altered pixels in the full one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from pipeline.photos.pixels import Size, read_pixels
from trainer.data.augment import alter
from trainer.data.corpus import Corpus
from trainer.data.features import open_features
from trainer.data.labels import Labels
from trainer.data.splits import Indices, Split
from trainer.learning.contests import Contests
from trainer.learning.sampling import Schedule, two_sets
from trainer.options import Options

# Served photos are unaltered, so training sees that version more often than any one other.
UNALTERED_SHARE = 0.35


class Batch(NamedTuple):
    """Two photo sets for each article."""

    photos: Tensor  # [photos, width] features, or [photos, height, width, 3] pixels
    sizes: Tensor  # [sets]: how many of the photos each takes, in order
    articles: Tensor  # [sets]
    sources: Tensor  # [sets]
    labels: Tensor  # [sets, labels]
    known: Tensor  # [sets, labels]
    contest_answers: Tensor  # [sets, contests]
    contest_weights: Tensor


class Photos(Protocol):
    def read(
        self, photos: Indices, unaltered: NDArray[np.bool_], chance: np.random.Generator
    ) -> NDArray[Any]: ...


@dataclass(frozen=True)
class AlteredPixels:
    corpus: Corpus
    size: Size

    def read(
        self, photos: Indices, unaltered: NDArray[np.bool_], chance: np.random.Generator
    ) -> NDArray[Any]:
        stored = zip(map(self.corpus.photo, photos.tolist()), unaltered, strict=True)
        return np.stack(
            [read_pixels(photo if keep else alter(photo, chance), self.size) for photo, keep in stored]
        )


@dataclass(frozen=True)
class CachedFeatures:
    """Keeps no file open: a memory map would be copied whole to each training process."""

    plain: Path
    altered: Path
    altered_photos: Indices
    """In order. Each has the same number of rows in `altered`."""

    def read(
        self, photos: Indices, unaltered: NDArray[np.bool_], chance: np.random.Generator
    ) -> NDArray[Any]:
        plain, altered = open_features(self.plain), open_features(self.altered)
        each = len(altered) // len(self.altered_photos)
        # Counting on from a random view gives the two copies of an only photo different ones.
        views = (chance.integers(each) + np.arange(len(photos))) % each
        rows = np.searchsorted(self.altered_photos, photos) * each + views
        return np.where(unaltered[:, None], plain[photos], altered[rows])


class Batches(Dataset[Batch]):
    """Indexed by step, so that a resumed run sees exactly what the killed one would have."""

    def __init__(self, corpus: Corpus, photos: Photos, options: Options, process: int = 0) -> None:
        self.corpus, self._photos, self._seed, self._process = corpus, photos, options.seed, process
        self.schedule = Schedule(corpus, options)
        self.labels = labels_to_learn(corpus)
        self.contests = Contests.of(corpus)

    def __getitem__(self, step: int) -> Batch:
        chance = np.random.default_rng([self._seed, step, self._process, 1])
        chosen = self.schedule.articles(step, self._process)
        pairs = [two_sets(self.corpus, article, chance) for article in chosen.tolist()]
        sets, articles = [each for pair in pairs for each in pair], chosen.repeat(2)
        photos, sizes = np.concatenate(sets), np.array([len(each) for each in sets])
        unaltered = chance.random(len(photos)) < UNALTERED_SHARE
        unaltered[1:] &= ~(unaltered[:-1] & (photos[1:] == photos[:-1]))
        sources = self.corpus.source[[each[0] for each in sets]]
        arrays = (
            self._photos.read(photos, unaltered, chance),
            sizes,
            articles,
            sources,
            self.labels.given[articles].toarray(),
            self.labels.known(articles),
            *self.contests.targets(self.corpus.kind[articles], sources),
        )
        return Batch(*map(torch.from_numpy, arrays))


def labels_to_learn(corpus: Corpus) -> Labels:
    return corpus.labels.learnable(corpus.articles(Split.TRAIN), corpus.style)
