"""What a segment likes now: the mixed-effects model, set up for a genome and its feedback."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.special import expit, ndtri

from consumers.design.arrays import Floats, Ints
from consumers.design.genome import Genome
from consumers.design.mixed import ROWS_AT_ONCE, MixedModel, Posterior, Priors

Z90 = float(ndtri(0.95))
PERIODS = 4
MOST_CONFIGURATIONS, FALSE_DISCOVERIES = 60, 0.1
FIRST_VARIANCE = 0.05


@dataclass(frozen=True)
class Evidence:
    """[designs, contexts]: the target segment's periods in order of time, and then each other segment."""

    positive: Floats
    trials: Floats
    periods: int

    def of(self, rows: Ints) -> "Evidence":
        return Evidence(self.positive[rows], self.trials[rows], self.periods)

    @property
    def target(self) -> tuple[Floats, Floats]:
        """Positives and trials, over the whole window."""
        return self.positive[:, : self.periods].sum(1), self.trials[:, : self.periods].sum(1)


@dataclass(frozen=True)
class Taste:
    """On the logit scale, for the target segment in its latest period."""

    genome: Genome
    configurations: Ints  # [n, 2]: pairs of traits that do better or worse together than apart
    effects: Floats
    covariance: Floats
    unexplained: float  # the variance between designs that have the same attributes

    def features(self, chromosomes: Ints) -> sparse.csr_array:
        return _features(self.genome.traits(chromosomes), self.configurations)

    def scorer(self, lean: Floats) -> Callable[[Ints], Floats]:
        """`features(chromosomes) @ effects` by table look-ups, with `lean` added to the traits' effects."""
        genes, owner = self.genome.genes, self.genome.gene_of_trait
        shown = [gene.expression.toarray() for gene in genes]
        columns = [column for expression in shown for column in expression.T]
        single, paired = np.split(self.effects[1:], [len(owner)])
        tables = [expression @ (single + lean)[owner == number] for number, expression in enumerate(shown)]

        def score(chromosomes: Ints) -> Floats:
            alleles = np.ascontiguousarray(chromosomes.T)
            total = self.effects[0] + sum(table[each] for table, each in zip(tables, alleles, strict=True))
            for (one, other), effect in zip(self.configurations, paired, strict=True):
                total += effect * columns[one][alleles[owner[one]]] * columns[other][alleles[owner[other]]]
            return np.asarray(total)

        return score

    def expect(self, chromosomes: Ints) -> tuple[Floats, Floats, Floats]:
        """The share of positive feedback for new designs: its mean, and the ends of a 90% interval."""
        features = self.features(chromosomes)
        middle = features @ self.effects
        variance = (features * (features @ self.covariance)).sum(axis=1) + self.unexplained
        reach = Z90 * np.sqrt(variance)
        return expit(middle / np.sqrt(1 + np.pi * variance / 8)), expit(middle - reach), expit(middle + reach)

    def dislikes(self, gene: int, allele: int) -> bool:
        """Whether an allele does clearly worse than its gene does on average."""
        expression = self.genome.genes[gene].expression
        contrast = expression[[allele]].toarray()[0] - expression[self.genome.chromosomes[:, gene]].mean(
            axis=0
        )
        own = 1 + np.flatnonzero(self.genome.gene_of_trait == gene)
        reach = Z90 * np.sqrt(contrast @ self.covariance[np.ix_(own, own)] @ contrast)
        return bool(contrast @ self.effects[own] + reach < 0)

    def gain(self, chromosome: Ints, other: Ints) -> tuple[float, float, float]:
        """How much higher a share the first gets, and the ends of a 90% interval."""
        own, base = self.features(np.stack([chromosome, other])).toarray()
        reach = Z90 * np.sqrt((own - base) @ self.covariance @ (own - base))
        gain, low, high = expit(own @ self.effects + np.array([0, -reach, reach])) - expit(
            base @ self.effects
        )
        return float(gain), float(low), float(high)


def period_starts(days: Ints, amounts: Floats) -> Ints:
    """The first days of all periods but the first, so that each has about as much feedback. `days` ascend."""
    before = (amounts.cumsum() - amounts / 2) / amounts.sum()
    return days[np.flatnonzero(np.diff((before * PERIODS).astype(int))) + 1]


def context_kernels(periods: int, others: int) -> Floats:
    """All ones, one block per segment, and a random walk about the target's mean."""
    steps, centring = np.arange(periods), np.eye(periods) - 1 / periods
    walk = centring @ np.minimum.outer(steps, steps) @ centring
    shared = np.ones((periods + others,) * 2)
    by_segment = block_diag(np.ones((periods, periods)), np.eye(others))
    return np.stack([shared, by_segment * bool(others), np.pad(walk, (0, others))])


def fit_taste(genome: Genome, evidence: Evidence) -> Taste:
    """First with single traits, and then with the configurations that this leaves unexplained."""
    seen = np.flatnonzero(evidence.trials.sum(1))
    traits, evidence = genome.traits(genome.chromosomes[seen]), evidence.of(seen)
    kernels = context_kernels(evidence.periods, evidence.trials.shape[1] - evidence.periods)
    # The groups: each gene, the configurations, the intercept, and the articles' own effects.
    genes = len(genome.genes)
    variances = np.full((genes + 3, len(kernels)), FIRST_VARIANCE)
    estimated = np.tile(kernels.any(axis=(1, 2)), (genes + 3, 1))
    variances[genes + 1, :2], estimated[genes + 1, :2] = 16, False
    estimated[genes] = False
    groups, pooled = np.append(genes + 1, genome.gene_of_trait), np.arange(genes + 3) < genes

    def fit(configurations: Ints, variances: Floats) -> tuple[Posterior, Priors]:
        priors = Priors(
            kernels, np.append(groups, np.full(len(configurations), genes)), variances, estimated, pooled
        )
        model = MixedModel(_features(traits, configurations))
        return model.fit_shares(evidence.positive, evidence.trials, priors)

    posterior, priors = fit(np.empty((0, 2), np.intp), variances)
    configurations = _screen(traits, posterior, evidence.periods)
    if len(configurations):
        estimated[genes] = estimated[0]
        posterior, priors = fit(configurations, priors.variances)
    now = evidence.periods - 1
    covariance = posterior.covariance[:, now, :, now].copy()
    return Taste(
        genome, configurations, posterior.effects[:, now], covariance, priors.covariances[-1, now, now]
    )


def _features(traits: sparse.csr_array, configurations: Ints) -> sparse.csr_array:
    both = traits[:, configurations[:, 0]] * traits[:, configurations[:, 1]]
    return sparse.hstack([sparse.csr_array(np.ones((traits.shape[0], 1))), traits, both], "csr")


def _screen(traits: sparse.csr_array, posterior: Posterior, periods: int) -> Ints:
    """Score tests of every pair of traits, for all segments and for the target, under Benjamini-Hochberg."""
    contexts, size = posterior.residuals.shape[1], traits.shape[1]
    centre, strongest = traits.mean(axis=0), np.zeros((size, size))
    for reach in {periods, contexts}:
        residuals = posterior.residuals[:, :reach].sum(1)
        variances = posterior.residual_covariance[:, :reach, :reach].sum((1, 2))
        score, variance = np.zeros((2, size, size))
        for start in range(0, len(residuals), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            centred = traits[rows].toarray() - centre
            score += centred.T * residuals[rows] @ centred
            variance += centred.T**2 * variances[rows] @ centred**2
        strongest = np.maximum(strongest, np.abs(score) / np.sqrt(variance.clip(1e-9)))
    present = (traits > 0).astype(float)
    pairs = np.argwhere(np.triu((present.T @ present).toarray() > 1, 1))
    pairs = pairs[np.argsort(-strongest[*pairs.T], kind="stable")]
    levels = FALSE_DISCOVERIES * np.arange(1, len(pairs) + 1) / max(len(pairs), 1)
    found = np.flatnonzero(strongest[*pairs.T] > -ndtri(levels / 2)).max(initial=-1) + 1
    return pairs[: min(found, MOST_CONFIGURATIONS)]
