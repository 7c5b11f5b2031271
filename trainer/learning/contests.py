"""The questions that the source head is asked: "which source?", overall and within each kind of garment.

Asked only overall, the head could answer from the assortment (only one source sells shoes), and the
encoder would learn to blur the kinds instead of the photo styles.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.model.folder import Floats
from trainer.data.corpus import NO_KIND, Corpus
from trainer.data.splits import Indices, Split

EVERY_KIND = -2
LEAST_ARTICLES = 4


@dataclass(frozen=True)
class Contests:
    """One output of the head for each source in each kind that two or more sources have."""

    kind: Indices
    source: Indices
    weight: Floats
    """Makes each source of a kind count the same, however few articles it has."""

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        trained = corpus.split[corpus.owner] == Split.TRAIN
        articles, sources = np.unique(np.stack([corpus.owner, corpus.source])[:, trained], axis=1)
        kinds = np.concatenate([np.full(len(articles), EVERY_KIND), corpus.kind[articles]])
        (kind, source), counts = np.unique([kinds, np.tile(sources, 2)], axis=1, return_counts=True)
        enough = (counts >= LEAST_ARTICLES) & (kind != NO_KIND)
        kind, source, counts = kind[enough], source[enough], counts[enough]
        _, contest, rivals = np.unique(kind, return_inverse=True, return_counts=True)
        weight = (np.bincount(contest, counts) / rivals)[contest] / counts
        contested = rivals[contest] > 1
        return cls(kind[contested], source[contested], weight[contested].astype(np.float32))

    def __len__(self) -> int:
        return len(self.kind)

    def targets(self, kinds: Indices, sources: Indices) -> tuple[Floats, Floats]:
        """[photo sets, outputs] of answers and of weights. A weight is 0 in a contest that the set is not in."""
        answers = (sources[:, None] == self.source) & (
            (kinds[:, None] == self.kind) | (self.kind == EVERY_KIND)
        )
        own = answers * self.weight
        overall = self.kind == EVERY_KIND
        within = own[:, ~overall].sum(1, keepdims=True) * (kinds[:, None] == self.kind)
        weights = np.where(overall, own[:, overall].sum(1, keepdims=True), within)
        return answers.astype(np.float32), weights.astype(np.float32)
