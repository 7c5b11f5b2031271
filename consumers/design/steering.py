"""How designers' decisions lean on the next generation. They move the search, never the expected feedback."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from consumers.design.arrays import Floats
from consumers.design.genome import Design, Genome
from consumers.design.rules import gene_key

# A verdict on a whole design is one vote on each of its alleles. One on a single gene says more.
POINTED_VOTES = 4
# On the logit scale, what many votes come to, and how many make most of that.
STRONGEST, SATURATING_VOTES = 1.5, 6


@dataclass(frozen=True)
class Judgement:
    proposal_id: str
    design: Design
    accepted: bool
    steers: bool = True  # false for another segment's design, which is only not to be repeated
    liked: Design = field(default_factory=dict)  # what an edit put in
    disliked: Design = field(default_factory=dict)  # what it took out, or what a rejection blamed


def preferences(genome: Genome, judged: Sequence[Judgement]) -> Floats:
    """For each trait."""
    votes = [np.zeros(len(gene.traits)) for gene in genome.genes]
    for each in filter(lambda each: each.steers, judged):
        whole = 1 if each.accepted else 0 if each.disliked else -1
        for design, weight in (
            (each.design, whole),
            (each.liked, POINTED_VOTES),
            (each.disliked, -POINTED_VOTES),
        ):
            for name, values in design.items():
                if (number := genome.numbers.get(gene_key(name))) is not None:
                    votes[number] += weight * genome.genes[number].traits_of(values)
    return np.asarray(STRONGEST * np.tanh(np.concatenate(votes) / SATURATING_VOTES))
