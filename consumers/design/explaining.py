"""A child in words: where each gene came from, and why."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from consumers.design.arrays import Ints
from consumers.design.evolution import Child, Generation
from consumers.design.genes import MISSING
from consumers.design.rules import gene_key
from consumers.design.taste import Z90
from schemas.design import Mutation, Origin

# On the logit scale: from here on, designers' decisions are named as a mutation's reason.
NOTICEABLE_PREFERENCE = 0.1
MUTATIONS = {
    "promising": "a promising mutation",
    "under-represented": "a mutation that meets demand",
    "preferred": "a mutation that follows the designers' decisions",
    "exploring": "a mutation that tries something new",
    "random": "a random mutation",
}


def in_words(attributes: dict[str, list[str]]) -> str:
    return ", ".join(f"{name} {' / '.join(values)}" for name, values in attributes.items())


class Explanation:
    def __init__(self, generation: Generation, child: Child) -> None:
        self._generation, self._genome, self._child = generation, generation.genome, child

    def origins(self) -> list[Origin]:
        """One for each unit of which the child has something."""
        chromosome = self._child.chromosome
        return [self._origin(unit) for unit in self._genome.units if (chromosome[unit] != MISSING).any()]

    def reasons(self, origins: Iterable[Origin]) -> list[str]:
        """The mutations, the inherited genes, the parents, and the configurations."""
        ordered = sorted(origins, key=lambda origin: (origin.source != "mutation", not origin.confident))
        return [
            *(f"{in_words(origin.attributes)}: {origin.reason}" for origin in ordered),
            *map(self._parent, self._child.parents.tolist()),
            *self._configurations(),
        ]

    def _origin(self, unit: list[int]) -> Origin:
        chromosome, parents = self._child.chromosome, self._child.parents.tolist()
        givers = [row for row in parents if (self._genome.chromosomes[row, unit] == chromosome[unit]).all()]
        origin = partial(Origin, attributes=self._attributes(unit, chromosome, givers[0] if givers else None))
        if self._genome.locks.keys() & unit:
            return origin(source="lock", reason="locked by the designers")
        gap = self._gap(unit)
        if len(givers) == 2:
            return origin(source="both", reason=f"both parents have it{gap}")
        # It is set against the best that a parent could have passed in its place.
        rivals = [self._with(unit, row) for row in parents if row not in givers]
        rivals = [rival for rival in rivals if (rival[unit] != MISSING).any()]
        rival = min(rivals, key=partial(self._generation.taste.gain, chromosome), default=None)
        confident, evidence = (False, "") if rival is None else self._compare(unit, rival)
        if givers:
            parent = self._generation.ids[givers[0]]
            return origin(
                source="parent", parent=parent, confident=confident, reason=f"from {parent}{gap}{evidence}"
            )
        kind = "under-represented" if gap else self._mutation(rival, confident)
        return origin(
            source="mutation", mutation=kind, confident=confident, reason=f"{MUTATIONS[kind]}{gap}{evidence}"
        )

    def _compare(self, unit: list[int], rival: Ints) -> tuple[bool, str]:
        gain, low, high = (100 * each for each in self._generation.taste.gain(self._child.chromosome, rival))
        verdict = "better than" if low > 0 else "worse than" if high < 0 else "no clear difference from"
        other = in_words(self._attributes(unit, rival, None))
        return low > 0, f"; {verdict} {other} ({gain:+.1f} points, 90% interval {low:+.1f} to {high:+.1f})"

    def _gap(self, unit: list[int]) -> str:
        for gap in self._generation.gaps:
            if gap.gene in unit and self._child.chromosome[gap.gene] == gap.allele:
                shares = f"{gap.send_share:.0%} of those sent or sold but {gap.stock_share:.0%} of stock"
                return f"; under-represented, with {shares} (ratio {gap.ratio:.1f})"
        return ""

    def _mutation(self, rival: Ints | None, confident: bool) -> Mutation:
        if self._generation.rules.mutation != "model":
            return "random"
        if confident:
            return "promising"
        if rival is not None:
            own, other = (
                self._genome.traits(np.stack([self._child.chromosome, rival])) @ self._generation.preferences
            )
            if own - other > NOTICEABLE_PREFERENCE:
                return "preferred"
        return "exploring"

    def _with(self, unit: list[int], parent: int) -> Ints:
        changed = self._child.chromosome.copy()
        changed[unit] = self._genome.chromosomes[parent, unit]
        return changed

    def _attributes(self, unit: list[int], chromosome: Ints, giver: int | None) -> dict[str, list[str]]:
        """A number is passed on exactly as the parent has it, or as it was locked, and not as its band."""
        attributes, locked = {}, self._generation.rules.locked_in(self._generation.population.category)
        for number in (number for number in unit if chromosome[number] != MISSING):
            gene = self._genome.genes[number]
            values = gene.alleles[chromosome[number]]
            if gene.tops is not None and number in self._genome.locks:
                values = (locked[gene_key(gene.name)],)
            elif gene.tops is not None and giver is not None:
                values = self._generation.designs[giver][gene.name]
            attributes[gene.name] = list(values)
        return attributes

    def _parent(self, row: int) -> str:
        generation = self._generation
        if row >= len(generation.fitness):
            return f"parent {generation.ids[row]}: accepted by the designers"
        positive, trials = (each[row] for each in generation.population.evidence.target)
        chosen = ", chosen by the designers" * (row in generation.chosen)
        return f"parent {generation.ids[row]}: {positive:,.0f} of {trials:,.0f} positive{chosen}"

    def _configurations(self) -> list[str]:
        taste, genes = self._generation.taste, self._genome.genes
        names = [f"{gene.name} {trait}" for gene in genes for trait in gene.traits]
        first = len(taste.effects) - len(taste.configurations)
        present = taste.features(self._child.chromosome[None]).toarray()[0] > 0.5
        clear = present & (taste.effects > Z90 * np.sqrt(taste.covariance.diagonal()))
        return [
            f"{names[one]} and {names[other]} do better together than apart"
            for one, other in taste.configurations[clear[first:]]
        ]
