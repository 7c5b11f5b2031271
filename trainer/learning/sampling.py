"""Which articles a step sees, and which of their photos. A function of the seed and the step alone."""

import math

import numpy as np

from trainer.data.corpus import Corpus
from trainer.data.splits import Indices, Split
from trainer.options import Options

PHOTOS_PER_SET = 3
# Articles with several photos teach what no augmentation can, so a few among many are repeated.
SEVERAL_PHOTOS_SHARE = 0.2
MOST_REPEATS = 4
# A small catalogue gets smaller batches, or its heads would have too few steps to settle.
FEWEST_STEPS = 6
SMALL_BATCH = 16


class Schedule:
    """Colourways of one style stay side by side, since they are each other's hardest negatives."""

    def __init__(self, corpus: Corpus, options: Options) -> None:
        articles = corpus.articles(Split.TRAIN)
        several = np.diff(corpus.first_photo)[articles] > 1
        repeats = min(max(round(SEVERAL_PHOTOS_SHARE / max(several.mean(), 1e-9)), 1), MOST_REPEATS)
        repeated = articles[np.isin(corpus.style[articles], corpus.style[articles[several]])]
        rounds = [articles, *[repeated] * (repeats - 1)]
        self._articles = np.concatenate(rounds)
        self._groups = np.concatenate([corpus.style[each] * repeats + n for n, each in enumerate(rounds)])
        self._options = options
        self._epoch: tuple[int, list[Indices]] = -1, []
        share = len(self._articles) / options.processes
        self.steps_per_epoch = max(
            math.ceil(share / options.batch_size), min(int(share // SMALL_BATCH), FEWEST_STEPS)
        )
        self.steps = options.steps or options.epochs * self.steps_per_epoch

    def articles(self, step: int, process: int) -> Indices:
        epoch, within = divmod(step, self.steps_per_epoch)
        if self._epoch[0] != epoch:
            chance = np.random.default_rng([self._options.seed, epoch])
            turns = chance.random(int(self._groups.max()) + 1)[self._groups]
            order = self._articles[np.lexsort((chance.random(len(turns)), turns))]
            self._epoch = epoch, np.array_split(order, self.steps_per_epoch * self._options.processes)
        return self._epoch[1][within * self._options.processes + process]


def two_sets(corpus: Corpus, article: int, chance: np.random.Generator) -> tuple[Indices, Indices]:
    """Disjoint sets of an article's photos, each from one source. An only photo is in both."""
    photos = corpus.photos_of(article)
    if len(photos) == 1:
        return photos, photos
    photos = chance.permutation(photos)
    sources = corpus.source[photos]
    alike = sources == sources[0]
    if alike.all():
        cut = chance.integers(1, len(photos))
        halves = photos[:cut], photos[cut:]
    else:
        halves = photos[alike], photos[sources == sources[~alike][0]]
    # A street photo is always a query on its own.
    first, second = (
        half[: 1 if corpus.is_street[half[0]] else chance.integers(1, PHOTOS_PER_SET + 1)] for half in halves
    )
    return first, second
