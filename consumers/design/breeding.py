"""Recombination and mutation: from pairs of parents to many possible children."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from consumers.design import operators
from consumers.design.arrays import Flags, Floats, Ints
from consumers.design.genes import MISSING
from consumers.design.genome import MOST_GENES, Genome
from consumers.design.rules import Rules

# For each pair of parents: the crosses that are kept, and the children that go on to mutate.
CROSSES, MUTATED = 16, 3
MOST_MUTATIONS = 3
MOST_OPTIONS = 60  # tried for a unit, the commonest first
# On the logit scale. A mutation has to be worth a little, since each takes a child further from what is proven.
MUTATION_COST = 0.08
CROSSOVER_POINTS = 2
_SALTS = np.random.default_rng(0).integers(2**63, size=MOST_GENES + 1)


@dataclass(frozen=True)
class Brood:
    chromosomes: Ints  # [children, genes]
    pair: Ints  # [children]

    def __getitem__(self, rows: Ints | Flags) -> Self:
        return type(self)(self.chromosomes[rows], self.pair[rows])

    def __add__(self, other: Self) -> Self:
        return type(self)(np.vstack([self.chromosomes, other.chromosomes]), np.append(self.pair, other.pair))


def fingerprints(rows: Ints) -> Ints:
    """A number for each row, the same only for equal rows (but for a chance of about 2⁻⁶⁰)."""
    return np.asarray(rows @ _SALTS[: rows.shape[1]])


class Breeder:
    def __init__(
        self,
        genome: Genome,
        pairs: Ints,
        merit: Callable[[Ints], Floats],
        rules: Rules,
        chance: np.random.Generator,
    ) -> None:
        """`pairs` is [n, 2], of the genome's rows. `merit` scores chromosomes, and is -inf for forbidden ones."""
        self._genome, self._merit, self._rules, self._chance = genome, merit, rules, chance
        parents = genome.chromosomes[pairs]  # [pairs, 2, genes]
        self._options = [_options(genome, unit) for unit in genome.units]
        for unit, (options, _) in zip(genome.units, self._options, strict=True):
            own = parents[:, :, unit]
            # A parent that lacks a unit, or whose unit breaks a lock, leaves it to the other.
            fit = (own != MISSING).any(-1) & _keeps_locks(genome, unit, own)
            neither = options[0] if genome.locks.keys() & unit else own
            parents[:, :, unit] = np.where(
                fit[..., None], own, np.where(fit[:, ::-1, None], own[:, ::-1], neither)
            )
        self._parents = parents
        genes = np.arange(len(genome.genes))
        self._unit_of_gene = np.stack([np.isin(genes, unit) for unit in genome.units], 1).astype(np.float32)

    def breed(self, wanted: Sequence[tuple[int, int]], bonus: Floats) -> tuple[Brood, Floats]:
        """Different children and their scores, best first. Each (gene, allele) in `wanted` is tried too.

        `bonus` is added to the scores of each pair's children.
        """
        brood = mutants = self._cross()
        for _ in range(MOST_MUTATIONS):
            seeds = self._best(mutants, MUTATED) if self._rules.mutation == "model" else mutants
            mutants = self._mutate(seeds, wanted)
            brood += mutants
        scores = self._score(brood) + bonus[brood.pair]
        order = np.argsort(-scores, kind="stable")
        order = order[np.sort(np.unique(fingerprints(brood.chromosomes[order]), return_index=True)[1])]
        order = order[np.isfinite(scores[order])]
        return brood[order], scores[order]

    def _cross(self) -> Brood:
        pairs, units = np.arange(len(self._parents)), self._genome.units
        if self._rules.crossover == "model":  # a beam search over which parent passes each unit
            brood = Brood(self._parents[:, 0], pairs) + Brood(self._parents[:, 1], pairs)
            for unit in units:
                swapped = brood.chromosomes.copy()
                first, second = self._parents[brood.pair][:, :, unit].swapaxes(0, 1)
                swapped[:, unit] = first + second - swapped[:, unit]
                brood = self._best(brood + Brood(swapped, brood.pair), CROSSES)
            return brood
        passed = (
            operators.uniform_crossover(len(pairs), len(units), self._chance)
            if self._rules.crossover == "uniform"
            else operators.k_point_crossover(len(pairs), len(units), CROSSOVER_POINTS, self._chance)
        )
        children = self._parents[:, 0].copy()
        for unit, second in zip(units, passed.T, strict=True):
            children[:, unit] = self._parents[pairs, second.astype(int)][:, unit]
        return Brood(children, pairs)

    def _mutate(self, seeds: Brood, wanted: Sequence[tuple[int, int]]) -> Brood:
        """The model tries every option of every unit. A plain mutation draws one unit, and one option."""
        mutants, kind = seeds[np.zeros(0, np.intp)], self._rules.mutation
        drawn = self._chance.integers(len(self._options), size=len(seeds.pair))
        for number, (unit, (options, counts)) in enumerate(
            zip(self._genome.units, self._options, strict=True)
        ):
            if self._genome.carried[unit].all() or not len(options):
                continue
            if kind == "model":
                tried = counts.argsort(kind="stable")[::-1].argsort() < MOST_OPTIONS
                for gene, allele in wanted:
                    tried |= gene in unit and options[:, unit.index(gene)] == allele
                rows, chosen = np.nonzero(np.tile(tried, (len(drawn), 1)))
            else:
                odds = operators.mutation_odds(kind, counts, self._genome.genes[unit[0]].tops is not None)
                rows = np.flatnonzero(drawn == number)
                chosen = self._chance.choice(len(options), len(rows), p=odds)
            changed = seeds[rows]
            changed.chromosomes[:, unit] = options[chosen]
            mutants += changed
        return mutants

    def _score(self, brood: Brood) -> Floats:
        first, second = (
            (brood.chromosomes != self._parents[brood.pair, side]).astype(np.float32) @ self._unit_of_gene
            == 0
            for side in (0, 1)
        )
        mutations = (~first & ~second).sum(1)
        # Between equals, a child that owes something to each parent goes first.
        blended = (first & ~second).any(1) & (second & ~first).any(1)
        return np.asarray(self._merit(brood.chromosomes) - MUTATION_COST * (mutations + ~blended / 2))

    def _best(self, brood: Brood, count: int) -> Brood:
        """Of each pair."""
        brood = brood[np.unique(fingerprints(np.c_[brood.chromosomes, brood.pair]), return_index=True)[1]]
        brood = brood[np.lexsort([-self._score(brood), brood.pair])]
        return brood[np.arange(len(brood.pair)) - brood.pair.searchsorted(brood.pair) < count]


def _keeps_locks(genome: Genome, unit: list[int], alleles: Ints) -> Flags:
    locks = np.array([genome.locks.get(gene, MISSING) for gene in unit])
    return np.asarray(((alleles == locks) | (locks == MISSING)).all(-1))


def _options(genome: Genome, unit: list[int]) -> tuple[Ints, Ints]:
    """What a unit may become, and how many designs have each: only combinations that somebody has made."""
    seen = genome.chromosomes[:, unit]
    if (allowed := _keeps_locks(genome, unit, seen)).any():
        seen = seen[allowed]
    for place, gene in enumerate(unit):
        if gene in genome.locks:
            seen[:, place] = genome.locks[gene]
    known = (seen != MISSING).sum(1)
    options, counts = np.unique(seen[known == known.max()], axis=0, return_counts=True)
    return options, counts
