"""A simulated market for blouses. Its tastes are hidden, interact, differ by segment, and drift.

A segment likes a design with probability sigmoid(utility). The utility is a sum of tables, each over one gene or
two. Every table has a part that all segments share and an equally large part of the segment's own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations

import numpy as np
from scipy.special import expit, logit

from consumers.design.arrays import Floats, Ints

GENES = {"colour": 8, "pattern": 6, "neckline": 5, "sleeve": 4, "fabric": 6, "fit": 4, "trim": 5, "length": 7}
GENES |= {"hem": 4, "closure": 5, "back": 4, "pocket": 3}
NUMERIC = list(GENES).index("length")  # each segment has an ideal length
# Genes, and designs launched per generation: 806,400 possible designs, or 194 million.
MARKETS = {"small": (8, 20), "large": (12, 10)}
SEGMENTS = 3  # designs are wanted for the first
FIRST_RANGE, RATINGS = 40, 60  # designs at the start; ratings per design and segment
AVERAGE, BEST = 0.3, 0.85  # the share that likes an average design, and the best one, at the start
DRIFT = 0.1  # per generation, in standard deviations of an allele's effect
GOAL, PATIENCE = 0.95, 60


@dataclass
class History:
    """All that a method may know."""

    designs: Ints  # [designs, genes]
    generation: Ints  # [designs]
    positive: Ints  # [designs, segments], of RATINGS


Method = Callable[[History, int, np.random.Generator], Ints]  # gives that many new designs


class Market:
    def __init__(self, kind: str, seed: int) -> None:
        genes, self.launches = MARKETS[kind]
        self.seed, self.sizes = seed, list(GENES.values())[:genes]
        chance = np.random.default_rng([seed, 0])

        def taste(*shape: int) -> Floats:
            return np.asarray(
                (chance.normal(size=shape) + chance.normal(size=(SEGMENTS, *shape))) / np.sqrt(2)
            )

        self._tables: dict[tuple[int, ...], Floats] = {
            (gene,): taste(size) for gene, size in enumerate(self.sizes)
        }
        ideal = chance.uniform(0, self.sizes[NUMERIC] - 1, (SEGMENTS, 1))
        self._tables[NUMERIC,] = -(((np.arange(self.sizes[NUMERIC]) - ideal) / 2.5) ** 2)
        pairs = chance.permutation(list(combinations(range(len(self.sizes)), 2)))[: genes * 3 // 2].tolist()
        for number, (first, second) in enumerate(pairs):
            table = taste(self.sizes[first], self.sizes[second])
            # A third of these pairs interact throughout, and the others have one strong match or clash.
            one = chance.permutation(table[0].size).reshape(table[0].shape) == 0
            self._tables[first, second] = 0.6 * table if number < genes // 2 else 2 * table * one
        self._drift = [
            chance.normal(0, DRIFT, (PATIENCE + 1, SEGMENTS, size)).cumsum(axis=0) for size in self.sizes
        ]
        self._scale, self._centre = 1.0, np.zeros(SEGMENTS)
        self._centre = sum(table.reshape(SEGMENTS, -1).mean(axis=1) for table in self._at(0).values())  # type: ignore[assignment]
        self._scale = float((logit(BEST) - logit(AVERAGE)) / (self._peak(0) - self._centre[0]))
        self.best = cache(lambda generation: float(self._share(self._peak(generation))[0]))

    def liking(self, designs: Ints, generation: int) -> Floats:
        """[designs, segments]: the true share of positive feedback."""
        tables = self._at(generation)
        return self._share(sum(table[:, *designs[:, genes].T].T for genes, table in tables.items()))

    def first_range(self) -> Ints:
        """Random designs, with every allele about equally often."""
        chance = np.random.default_rng([self.seed, 1])
        return np.stack([chance.permutation(np.arange(FIRST_RANGE) % size) for size in self.sizes], axis=1)

    def _at(self, generation: int) -> dict[tuple[int, ...], Floats]:
        moved = {(gene,): self._tables[gene,] + drift[generation] for gene, drift in enumerate(self._drift)}
        return self._tables | moved

    def _share(self, utility: Floats | float) -> Floats:
        return np.asarray(expit(logit(AVERAGE) + self._scale * (utility - self._centre)))

    def _peak(self, generation: int) -> float:
        """The first segment's highest utility, exactly, by maximising over one gene after another."""
        tables = [
            table[0].reshape([size if gene in genes else 1 for gene, size in enumerate(self.sizes)])
            for genes, table in self._at(generation).items()
        ]
        for gene in reversed(range(len(self.sizes))):
            joined = reduce(np.add, (table for table in tables if table.shape[gene] > 1))
            tables = [*(table for table in tables if table.shape[gene] == 1), joined.max(gene, keepdims=True)]
        return float(sum(table.item() for table in tables))


def generations_needed(market: Market, method: Method) -> int:
    """Until a method launches a design with GOAL of the best fitness possible at that time; at most PATIENCE."""
    customers, chance = (np.random.default_rng([market.seed, stream]) for stream in (2, 3))
    designs = market.first_range()
    history = History(
        designs, np.zeros(len(designs), int), customers.binomial(RATINGS, market.liking(designs, 0))
    )
    for generation in range(1, PATIENCE):
        designs = method(history, market.launches, chance)
        liking = market.liking(designs, generation)
        if liking[:, 0].max(initial=0) >= GOAL * market.best(generation):
            return generation
        history = History(
            np.vstack([history.designs, designs]),
            np.append(history.generation, [generation] * len(designs)),
            np.vstack([history.positive, customers.binomial(RATINGS, liking)]),
        )
    return PATIENCE
