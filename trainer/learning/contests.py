"""The questions that the source head is asked: "which source?", within each kind of garment.

Asked across kinds, the head could answer from the assortment (only one source sells shoes), and the
encoder would learn to blur the kinds instead of the photo styles.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.model.folder import Floats
from trainer.data.corpus import NO_KIND, Corpus
from trainer.data.splits import Indices

EVERY_KIND = -2
LEAST_ARTICLES = 4
# Together the contests weigh no more than this share of the articles, or hiding would crowd out learning.
MOST_SHARE = 0.6


@dataclass(frozen=True)
class Contests:
    """One output of the head for each source in each kind that two or more sources have."""

    kind: Indices
    source: Indices
    weight: Floats
    """Makes each source of a kind count the same, however few articles it has."""

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        """Where the sources share no kind, or name none, there is one contest among all articles."""
        photos = corpus.training_photos()
        articles, sources = np.unique([corpus.owner[photos], corpus.source[photos]], axis=1)
        return cls._among(corpus.kind[articles], sources) or cls._among(
            np.full_like(sources, EVERY_KIND), sources
        )

    @classmethod
    def _among(cls, kinds: Indices, sources: Indices) -> Self:
        (kind, source), counts = np.unique([kinds, sources], axis=1, return_counts=True)
        enough = (counts >= LEAST_ARTICLES) & (kind != NO_KIND)
        kind, source, counts = kind[enough], source[enough], counts[enough]
        _, contest, rivals = np.unique(kind, return_inverse=True, return_counts=True)
        sizes = np.minimum(np.bincount(contest, counts), MOST_SHARE * len(kinds) / max((rivals > 1).sum(), 1))
        weight, contested = (sizes / rivals)[contest] / counts, rivals[contest] > 1
        return cls(kind[contested], source[contested], weight[contested].astype(np.float32))

    def __len__(self) -> int:
        return len(self.kind)

    def targets(self, kinds: Indices, sources: Indices) -> tuple[Floats, Floats]:
        """[photo sets, outputs] of answers and of weights. A weight is 0 in a contest that the set is not in."""
        entered = (kinds[:, None] == self.kind) | (self.kind == EVERY_KIND)
        answers = (entered & (sources[:, None] == self.source)).astype(np.float32)
        return answers, entered * (answers @ self.weight)[:, None]
