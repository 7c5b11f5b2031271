"""The product's own evolution, with its default rules, as a method for the simulated market."""

from itertools import islice

import numpy as np

from benchmarks.design.market import GENES, RATINGS, History
from consumers.design.arrays import Ints
from consumers.design.evolution import Generation, Population
from consumers.design.rules import Rules
from consumers.design.taste import Evidence, period_starts
from schemas.records import DIMENSIONS

# What each allele looks like. Photos are not simulated: an embedding is the sum of its alleles' looks.
LOOKS = np.random.default_rng(0).normal(size=(len(GENES), max(GENES.values()), DIMENSIONS))


def population_of(history: History, ratings: Ints | int = RATINGS) -> Population:
    count, genes = history.designs.shape
    days, launches = np.unique(history.generation, return_counts=True)
    period = period_starts(days, launches.astype(float)).searchsorted(history.generation, "right")
    seen = np.c_[period[:, None] == np.arange(period.max() + 1), np.ones_like(history.positive[:, 1:])]
    segments = [0] * (period.max() + 1) + list(range(1, history.positive.shape[1]))
    evidence = Evidence(
        1.0 * seen * history.positive[:, segments], 1.0 * seen * ratings, int(period.max()) + 1
    )
    vectors = LOOKS[np.arange(genes), history.designs].sum(1)
    designs = [
        {
            name: (f"{allele} cm" if name == "length" else f"{allele} of {name}",)
            for name, allele in zip(GENES, row, strict=False)
        }
        for row in history.designs
    ]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Population(
        None, list(map(str, range(count))), list(designs), vectors, evidence, *np.ones((2, count))
    )


def in_market_terms(generation: Generation, chromosomes: list[Ints]) -> Ints:
    genes = generation.genome.genes
    order = [generation.genome.numbers[name] for name in list(GENES)[: len(genes)]]
    return np.array([[int(genes[n].alleles[row[n]][0].split()[0]) for n in order] for row in chromosomes])


def guided(history: History, launches: int, chance: np.random.Generator) -> Ints:
    generation = Generation(population_of(history), Rules(), chance)
    return in_market_terms(
        generation, [child.chromosome for child in islice(generation.children(), launches)]
    )
