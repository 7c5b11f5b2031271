"""The baseline: a plain genetic algorithm. `python -m benchmarks.design.plain` tunes it."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.design.market import GENES, MARKETS, NUMERIC, RATINGS, History, Market, generations_needed
from consumers.design import operators
from consumers.design.arrays import Ints

TUNING_SEEDS = range(1000, 1060)
CHOICES: dict[str, list[object]] = {
    "pool": [2, 3, 4, 5, 6, 8, 12, 20],
    "roulette": [0, 4, 16, 32],
    "points": [0, 1, 2, 3],
    "mutation": ["uniform", "boundary", "frequency"],
    "rate": [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3],
    "ageing": [0, 0.005, 0.015, 0.04, 1],
    "others": [0, 0.1, 0.25, 0.5],
}


@dataclass(frozen=True)
class Plain:
    """It draws parents from all generations, and never spends feedback on a design twice."""

    pool: int  # how many parents breed
    roulette: float  # the power of fitness on the wheel; 0 takes the top N
    points: int  # of crossover; 0 is uniform
    mutation: str
    rate: float  # per gene
    ageing: float  # the fitness that a design loses per generation, since tastes drift
    others: float  # the weight of the other segments' feedback

    def __call__(self, history: History, launches: int, chance: np.random.Generator) -> Ints:
        sizes = list(GENES.values())[: history.designs.shape[1]]
        weights = np.array([1] + [self.others] * (history.positive.shape[1] - 1))
        fitness = history.positive @ weights / weights.sum() / RATINGS
        fitness = np.maximum(fitness - self.ageing * (history.generation[-1] - history.generation), 0)
        order = (
            operators.roulette_order((fitness / fitness.max()) ** self.roulette, chance)
            if self.roulette
            else np.argsort(-fitness)
        )
        count = 10 * launches
        first = chance.integers(self.pool, size=count)
        second = (first + chance.integers(1, self.pool, size=count)) % self.pool
        passed = (
            operators.k_point_crossover(count, len(sizes), self.points, chance)
            if self.points
            else operators.uniform_crossover(count, len(sizes), chance)
        )
        children = np.where(passed, history.designs[order[second]], history.designs[order[first]])
        for gene, size in enumerate(sizes):
            counts = np.bincount(history.designs[:, gene], minlength=size)
            odds = operators.mutation_odds(self.mutation, counts, gene == NUMERIC)
            mutants = chance.random(count) < self.rate
            children[mutants, gene] = chance.choice(size, mutants.sum(), p=odds)
        codes = np.ravel_multi_index(tuple(np.vstack([history.designs, children]).T), sizes)
        fresh = np.sort(np.unique(codes, return_index=True)[1]) - len(history.designs)
        return np.asarray(children[fresh[fresh >= 0][:launches]])


TUNED = {
    "small": Plain(pool=2, roulette=0, points=0, mutation="uniform", rate=0.15, ageing=0.04, others=0.1),
    "large": Plain(pool=5, roulette=0, points=0, mutation="uniform", rate=0.05, ageing=0.015, others=0.1),
}


def tune(kind: str) -> None:
    """A random search that drops the worse settings early, then every single change to the winner."""
    markets, chance = [Market(kind, seed) for seed in TUNING_SEEDS], np.random.default_rng(0)
    needed: dict[Plain, list[int]] = {}

    def race(field: list[Plain], rounds: list[tuple[int, int]]) -> list[Plain]:
        for seeds, kept in rounds:
            for plain in field:
                done = needed.setdefault(plain, [])
                done += [generations_needed(market, plain) for market in markets[len(done) : seeds]]
            field = sorted(field, key=lambda plain: sum(needed[plain][:seeds]))[:kept]
        return field

    drawn = [
        Plain(**{name: values[chance.integers(len(values))] for name, values in CHOICES.items()})  # type: ignore[arg-type]
        for _ in range(120)
    ]
    (winner,) = race([TUNED[kind], *drawn], [(5, 30), (20, 6), (60, 1)])
    near = [replace(winner, **{name: value}) for name, values in CHOICES.items() for value in values]  # type: ignore[arg-type]
    for plain in race(list(dict.fromkeys(near)), [(20, 10), (60, 5)]):
        print(f"{kind}: mean {np.mean(needed[plain]):.1f}, median {np.median(needed[plain]):.1f}: {plain}")


if __name__ == "__main__":
    for kind in MARKETS:
        tune(kind)
