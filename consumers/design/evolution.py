"""One generation of one category: selection, recombination and mutation, joined."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, islice, product

import numpy as np

from consumers.design.arrays import Floats, Ints
from consumers.design.breeding import Breeder
from consumers.design.demand import Gap, find_gaps
from consumers.design.genome import Design, read_genome
from consumers.design.picking import pick
from consumers.design.rules import Rules
from consumers.design.selection import fitness, select_parents
from consumers.design.space import Space
from consumers.design.steering import Judgement, preferences
from consumers.design.taste import Evidence, Taste, fit_taste

PARENTS, ACCEPTED_PARENTS, MOST_PAIRS, MOST_GAPS = 8, 3, 60, 5
# On the logit scale: how far behind an accepted design's children may be, and still go first.
ACCEPTED_BONUS = 0.1


@dataclass(frozen=True)
class Population:
    """A category's articles."""

    category: str | None
    ids: list[str]
    designs: list[Design]
    vectors: Floats
    evidence: Evidence
    sends: Floats
    stock: Floats


@dataclass(frozen=True)
class Child:
    chromosome: Ints
    parents: Ints  # two rows
    steer: float  # what designers' decisions add to its logit, for ranking only


@dataclass
class Generation:
    """Its rows are the articles, and then the designs that were judged, oldest first."""

    population: Population
    rules: Rules
    chance: np.random.Generator
    judged: Sequence[Judgement] = ()
    marks: Mapping[str, str] = field(default_factory=dict)  # an id to "chosen" or "struck"

    def __post_init__(self) -> None:
        population, articles = self.population, len(self.population.ids)
        self.ids = [*population.ids, *(each.proposal_id for each in self.judged)]
        self.designs = [*population.designs, *(each.design for each in self.judged)]
        self.genome = read_genome(self.designs, self.rules.locked_in(population.category), self.rules.linked)
        self.traits = self.genome.traits(self.genome.chromosomes)
        self.space = Space(self.traits[:articles], population.vectors)
        self.vectors = np.vstack([population.vectors, self.space.place(self.traits[articles:])])
        self.fitness = fitness(*population.evidence.target)
        self.preferences = preferences(self.genome, self.judged)
        self.accepted = [
            row for row, each in enumerate(self.judged, articles) if each.accepted and each.steers
        ]
        self.chosen = [row for row, name in enumerate(self.ids) if self.marks.get(name) == "chosen"]
        self.parents = self._select()

    @cached_property
    def taste(self) -> Taste:
        return fit_taste(self.genome, self.population.evidence)

    @cached_property
    def baseline(self) -> float:
        """The share that the model gives the articles with feedback, on average."""
        rated = np.flatnonzero(self.population.evidence.target[1])
        return float(self.taste.expect(self.genome.chromosomes[rated])[0].mean())

    @cached_property
    def gaps(self) -> list[Gap]:
        """Without alleles that customers clearly dislike, however often they are sent."""
        if self.rules.mutation != "model":
            return []
        sends, stock = np.pad([self.population.sends, self.population.stock], [(0, 0), (0, len(self.judged))])
        gaps = find_gaps(self.genome, sends, stock)
        return [gap for gap in gaps if not self.taste.dislikes(gap.gene, gap.allele)][:MOST_GAPS]

    def children(self) -> Iterator[Child]:
        """The most worthwhile first, without those that are sure to do worse than the category does."""
        pairs = list(combinations(self.parents, 2))
        if len(self.chosen) == 1:
            pairs = list(product(self.chosen, self.parents[1:]))
        if not pairs:
            return
        rows = np.array(pairs)[self.chance.permutation(len(pairs))[:MOST_PAIRS]]
        breeder = Breeder(self.genome, rows, self._merit(), self.rules, self.chance)
        bonus = np.where(np.isin(rows, self.accepted).any(1), ACCEPTED_BONUS, 0.0)
        brood, scores = breeder.breed([(gap.gene, gap.allele) for gap in self.gaps], bonus)
        picks = islice(pick(brood, rows, scores, self.taste, self.gaps), 3 * self.rules.proposals)
        insisted = bool(self.chosen or self.genome.locks)
        for number, row in enumerate(picks):
            chromosome = brood.chromosomes[[row]]
            if not number or insisted or self.taste.expect(chromosome)[2] >= self.baseline:
                steer = (self.genome.traits(chromosome) @ self.preferences).item()
                yield Child(chromosome[0], rows[brood.pair[row]], steer)

    def _select(self) -> list[int]:
        """Two or more chosen parents breed among themselves. A single one breeds with each of the others."""
        if len(self.chosen) > 1:
            return self.chosen
        free = np.array([name not in self.marks for name in self.ids])
        accepted = [row for row in self.accepted if free[row]][-ACCEPTED_PARENTS:]
        rated = np.flatnonzero((self.population.evidence.target[1] > 0) & free[: len(self.fitness)])
        count = min(PARENTS, max(len(rated) // 2, 3))  # never the worse half
        roulette = self.rules.selection == "roulette"
        selected = select_parents(self.fitness[rated], self.vectors[rated], count, roulette, self.chance)
        return [*self.chosen, *accepted, *rated[selected].tolist()]

    def _merit(self) -> Callable[[Ints], Floats]:
        score = self.taste.scorer(self.preferences)
        forbidden = self.rules.forbidden_in(self.population.category)

        def merit(chromosomes: Ints) -> Floats:
            scores = score(chromosomes)
            for each in forbidden:
                scores[self.genome.holding(chromosomes, each)] = -np.inf
            return scores

        return merit
