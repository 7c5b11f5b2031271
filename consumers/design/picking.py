"""From many possible children to the few that are worth a designer's time."""

from collections.abc import Iterator, Sequence

import numpy as np

from consumers.design.arrays import Flags, Floats, Ints
from consumers.design.breeding import Brood, fingerprints
from consumers.design.demand import Gap
from consumers.design.genes import MISSING
from consumers.design.genome import Genome
from consumers.design.taste import Taste

SHORTLIST, SHORTLIST_PER_GAP = 1500, 50
EVERY_NTH_FILLS_A_GAP = 3
# On the logit scale: the worth of a standard deviation of doubt, and the variance of one launch's feedback.
CURIOSITY, LAUNCH_NOISE = 2.0, 0.05
# What a child loses by sharing every gene with those already picked.
CROWDING = 0.2


def pick(brood: Brood, pairs: Ints, scores: Floats, taste: Taste, gaps: Sequence[Gap]) -> Iterator[int]:
    """Rows of the brood, which is best first. No two are the same design, nor is any one that exists.

    The first is the best. Later ones gain by what their launch would teach that the earlier ones would not.
    """
    genome = taste.genome
    designs, existing = brood.chromosomes[:, ~genome.carried], genome.chromosomes[:, ~genome.carried]
    new = ~np.isin(fingerprints(designs), fingerprints(existing)) & _is_new_to_parents(genome, brood, pairs)
    fills = [new & (brood.chromosomes[:, gap.gene] == gap.allele) for gap in gaps]
    rows = np.unique(
        np.concatenate(
            [np.flatnonzero(new)[:SHORTLIST], *(np.flatnonzero(each)[:SHORTLIST_PER_GAP] for each in fills)]
        )
    )
    designs, unfilled = designs[rows], [each[rows] for each in fills]
    features = taste.features(brood.chromosomes[rows]).toarray()
    # The base rate is as doubtful for one child as for another.
    features -= features.mean(0) if len(rows) else 0
    spread = features @ taste.covariance
    left, shared, picked = np.ones(len(rows), bool), np.zeros(len(rows)), 0
    while left.any():
        doubt = np.sqrt((spread * features).sum(1).clip(0))
        value = scores[rows] + bool(picked) * CURIOSITY * doubt - CROWDING * shared / max(picked, 1)
        unfilled = [each for each in unfilled if (each & left).any()]
        allowed = left & unfilled[0] if unfilled and (picked + 1) % EVERY_NTH_FILLS_A_GAP == 0 else left
        best = int(np.where(allowed, value, -np.inf).argmax())
        left &= ~_covers(designs[best], designs)
        if _covers(existing, designs[best]).any():
            continue
        left &= ~_covers(designs, designs[best])
        yield int(rows[best])
        picked, unfilled = picked + 1, [each for each in unfilled if not each[best]]
        shared += (designs == designs[best]).mean(1)
        noise = LAUNCH_NOISE + taste.unexplained
        spread -= np.outer(spread @ features[best], spread[best]) / (doubt[best] ** 2 + noise)


def _covers(known: Ints, design: Ints) -> Flags:
    """Whether the design says nothing that sets it apart."""
    return np.asarray(((known == design) | (design == MISSING)).all(-1))


def _is_new_to_parents(genome: Genome, brood: Brood, pairs: Ints) -> Flags:
    """Filling in what a parent's record lacks does not make another garment."""
    parents = genome.chromosomes[pairs[brood.pair]]
    differs = (parents != brood.chromosomes[:, None]) & (parents != MISSING) & ~genome.carried
    return np.asarray((differs.any(2) | (parents == MISSING).all(2)).all(1))
