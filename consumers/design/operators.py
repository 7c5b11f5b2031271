"""The operators of a plain genetic algorithm, which know nothing of why a design did well."""

import numpy as np

from consumers.design.arrays import Flags, Floats, Ints


def roulette_order(fitness: Floats, chance: np.random.Generator) -> Ints:
    """The order in which a wheel with slots as wide as `fitness` draws them, each once."""
    return np.argsort(chance.exponential(size=len(fitness)) / np.maximum(fitness, 1e-12))


def uniform_crossover(children: int, units: int, chance: np.random.Generator) -> Flags:
    """[children, units]: true where the second parent passes the unit."""
    return chance.random((children, units)) < 0.5


def k_point_crossover(children: int, units: int, points: int, chance: np.random.Generator) -> Flags:
    """As `uniform_crossover`, but the parent changes at `points` places along the chromosome."""
    cuts = chance.permuted(np.tile(np.arange(units - 1) < points, (children, 1)), axis=1)
    first = chance.random((children, 1)) < 0.5
    return np.asarray(np.hstack([first, cuts]).cumsum(axis=1) % 2 == 1)


def mutation_odds(kind: str, counts: Ints, ordered: bool) -> Floats:
    """How likely a plain mutation is to give each allele, from how many articles have it.

    The boundaries of an `ordered` gene are its ends, and those of another its commonest and rarest allele.
    """
    odds = counts.astype(float) if kind == "frequency" else np.ones(len(counts))
    if kind == "boundary":
        ends = [0, len(counts) - 1] if ordered else [counts.argmax(), counts.argmin()]
        odds *= np.isin(np.arange(len(counts)), ends)
    return np.asarray(odds / odds.sum())
