"""The chromosomes of one category's designs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from consumers.design.arrays import Flags, Ints
from consumers.design.genes import MISSING, Gene, Values, read_gene
from consumers.design.rules import gene_key
from infra.attributes import BRAND, CATEGORY

MOST_GENES, MOST_TRAITS = 24, 240
# Attributes whose names begin with the same one of these describe one part.
PARTS = (
    "sleeve",
    "collar",
    "neck",
    "cuff",
    "hem",
    "waist",
    "pocket",
    "strap",
    "lining",
    "heel",
    "sole",
    "toe",
)
# They say whom or when an article is for. A child inherits them, but they do not make it a new design.
CARRIED = {
    *map(gene_key, (*BRAND, *CATEGORY)),
    "gender",
    "agegroup",
    "department",
    "season",
    "collection",
    "year",
}
# Articles per allele, before one gene counts as following from another.
DEPENDENCE_SUPPORT = 8

Design = Mapping[str, Values]


@dataclass(frozen=True)
class Genome:
    genes: list[Gene]
    chromosomes: Ints  # [designs, genes]
    units: list[list[int]]  # genes that travel together; each gene is in one
    carried: Flags  # [genes]
    locks: dict[int, int]  # a gene to its allele

    def traits(self, chromosomes: Ints) -> sparse.csr_array:
        blocks = [gene.expression[alleles] for gene, alleles in zip(self.genes, chromosomes.T, strict=True)]
        return sparse.hstack(blocks, "csr")

    @cached_property
    def gene_of_trait(self) -> Ints:
        return np.arange(len(self.genes)).repeat([len(gene.traits) for gene in self.genes])

    @cached_property
    def numbers(self) -> dict[str, int]:
        """By gene key."""
        return {gene_key(gene.name): number for number, gene in enumerate(self.genes)}

    def holding(self, chromosomes: Ints, attributes: Mapping[str, str]) -> Flags:
        """Which have all of these values."""
        found = np.ones(len(chromosomes), bool)
        for name, value in attributes.items():
            number = self.numbers.get(gene_key(name))
            found &= number is not None and self.genes[number].having(value)[chromosomes[:, number]]
        return found


def read_genome(
    designs: Sequence[Design], locked: Mapping[str, str], linked: Sequence[Sequence[str]]
) -> Genome:
    """`locked` goes by gene key. A locked value need not be in any design."""
    known = Counter(name for design in designs for name in design)
    names = sorted(
        sorted(known, key=lambda name: (gene_key(name) not in locked, -known[name], name))[:MOST_GENES]
    )
    columns = [[design.get(name, ()) for design in designs] for name in names]
    for name, column in zip(names, columns, strict=True):
        column.append((locked[gene_key(name)],) if gene_key(name) in locked else ())
    wanted = np.array([len({value for values in set(column) for value in values}) for column in columns])
    most = max(cap for cap in range(1, MOST_TRAITS + 1) if np.minimum(wanted, cap).sum() <= MOST_TRAITS)
    read = [read_gene(name, column, most) for name, column in zip(names, columns, strict=True)]
    genes, rows = [gene for gene, _ in read], np.stack([alleles for _, alleles in read], axis=1)
    carried = np.array([gene_key(name) in CARRIED for name in names])
    if sum(len(gene.alleles) > 1 for gene, kept in zip(genes, carried, strict=True) if not kept) < 2:
        carried[:] = False  # there would be nothing to recombine
    locks = {number: int(allele) for number, allele in enumerate(rows[-1]) if allele != MISSING}
    return Genome(
        genes, rows[:-1], _units(list(map(gene_key, names)), rows[:-1], carried, linked), carried, locks
    )


def _units(
    names: list[str], chromosomes: Ints, carried: Flags, linked: Sequence[Sequence[str]]
) -> list[list[int]]:
    groups = [{name for name in names if name.startswith(part)} for part in PARTS]
    groups += [set(map(gene_key, group)) for group in linked]
    together = np.zeros((len(names), len(names)), bool)
    for first, second in permutations(range(len(names)), 2):
        named = any({names[first], names[second]} <= group for group in groups)
        if named or carried[[first, second]].all():  # brand, gender and the like come from one parent
            together[first, second] = True
        elif not carried[[first, second]].any():
            together[first, second] = _determines(chromosomes[:, first], chromosomes[:, second])
    count, labels = connected_components(together, directed=False)
    return [np.flatnonzero(labels == label).tolist() for label in range(count)]


def _determines(first: Ints, second: Ints) -> bool:
    """As a shade determines its colour family. A gene that hardly varies would follow from any other."""
    known = (first != MISSING) & (second != MISSING)
    first, second = first[known], second[known]
    alleles = len(np.unique(first))
    return bool(
        len(first) >= DEPENDENCE_SUPPORT * max(alleles, 1)
        and len(second) - np.bincount(second).max() >= DEPENDENCE_SUPPORT
        and len(np.unique(first * (second.max() + 1) + second)) == alleles
    )
