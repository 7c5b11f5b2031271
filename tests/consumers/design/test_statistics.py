from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse
from statsmodels.regression.mixed_linear_model import VCSpec

from benchmarks.design.calibration import coverage
from benchmarks.design.market import Market
from consumers.design import operators
from consumers.design.demand import send_to_stock
from consumers.design.genome import read_genome
from consumers.design.mixed import MixedModel, Priors, estimate_variances
from consumers.design.selection import fitness, select_parents

FLAT = 1e6


def test_estimates_and_variances_are_those_of_statsmodels():
    chance = np.random.default_rng(0)
    segments, periods = (
        np.eye(size)[each] for size, each in zip((4, 3), np.indices((4, 3)).reshape(2, -1), strict=True)
    )
    features = np.c_[np.ones(14), chance.integers(2, size=(14, 2))]
    features = np.c_[features, features[:, 1] * features[:, 2]]  # a configuration
    fixed = features.repeat(12, axis=0)
    random = [np.kron(features, segments), np.kron(features, periods), np.eye(14).repeat(12, axis=0)]
    y = fixed @ [0.5, 1, -1, 0.7] + chance.normal(0, 0.5, len(fixed))
    y += sum(each @ chance.normal(0, 0.6, each.shape[1]) for each in random)
    columns = [[list(map(str, range(each.shape[1])))] for each in random]
    components = VCSpec(["segment", "period", "article"], columns, [[each] for each in random])
    theirs = sm.MixedLM(y, fixed, np.zeros(len(y)), exog_vc=components).fit(method="bfgs", gtol=1e-8)

    kernels = np.stack([np.ones((12, 12)), segments @ segments.T, periods @ periods.T])
    kernels = np.concatenate([kernels, [np.eye(12)]])  # a trace of the last makes the prior invertible
    estimated = np.array([[0, 1, 1, 0], [1, 0, 0, 0]], bool)
    priors = Priors(
        kernels, np.zeros(4, int), np.array([[1e3, 1, 1, 1e-4], [1, 0, 0, 0]]), estimated, np.zeros(2, bool)
    )
    model, precision = MixedModel(sparse.csr_array(features)), np.full((14, 12), 1 / theirs.scale)
    for _ in range(60):
        ours = model.solve(y.reshape(14, 12), precision, priors)
        priors = estimate_variances(ours, priors)
    np.testing.assert_allclose(priors.variances[estimated], theirs.vcomp, rtol=0.01)
    np.testing.assert_allclose(ours.effects.mean(axis=1), theirs.fe_params, atol=0.002)
    np.testing.assert_allclose(ours.fitted.ravel(), theirs.fittedvalues, atol=0.002)


def test_shares_without_random_effects_are_statsmodels_logistic_regression():
    chance = np.random.default_rng(1)
    features, trials = np.c_[np.ones(40), chance.integers(2, size=(40, 3))], chance.integers(1, 50, 40)
    positive = chance.binomial(trials, 0.2 + 0.2 * features[:, 1] + 0.3 * features[:, 2])
    theirs = sm.GLM(np.c_[positive, trials - positive], features, sm.families.Binomial()).fit()
    priors = Priors(
        np.ones((1, 1, 1)),
        np.zeros(4, int),
        np.array([[FLAT], [0]]),
        np.zeros((2, 1), bool),
        np.zeros(2, bool),
    )
    ours, _ = MixedModel(sparse.csr_array(features)).fit_shares(
        1.0 * positive[:, None], 1.0 * trials[:, None], priors
    )
    np.testing.assert_allclose(ours.effects[:, 0], theirs.params, atol=1e-4)
    np.testing.assert_allclose(ours.covariance[:, 0, :, 0], theirs.cov_params(), atol=1e-4)


def test_noise_is_not_mistaken_for_taste():
    covered, confident, _ = coverage(range(2000, 2012), noise=True)
    assert covered >= 0.85 and confident <= 0.15


def test_the_markets_best_fitness_is_that_of_trying_every_design():
    market = Market("small", 0)
    designs = np.indices(market.sizes).reshape(len(market.sizes), -1).T
    assert market.liking(designs, 5)[:, 0].max() == pytest.approx(market.best(5))


@pytest.mark.parametrize("usual", [0.1, 0.5, 0.95])
def test_one_of_one_does_not_beat_ninety_of_a_hundred(usual):
    lucky, proven, _ = fitness(np.array([1, 90, 10_000 * usual]), np.array([1, 100, 10_000]))
    assert lucky < proven


def test_a_parents_twin_gives_way_to_a_slightly_less_fit_stranger():
    vectors, scores = np.eye(5)[[0, 0, 1, 2, 3, 4]], np.array([0.9, 0.89, 0.85, 0.5, 0.4, 0.3])
    assert select_parents(scores, vectors, 2, False, np.random.default_rng(0)).tolist() == [0, 2]


def test_the_wheel_draws_in_proportion_to_fitness():
    chance = np.random.default_rng(0)
    firsts = [operators.roulette_order(np.array([0.6, 0.3, 0.1]), chance)[0] for _ in range(2000)]
    np.testing.assert_allclose(np.bincount(firsts) / 2000, [0.6, 0.3, 0.1], atol=0.03)


def test_k_point_crossover_changes_parent_k_times():
    passed = operators.k_point_crossover(50, 7, 3, np.random.default_rng(0))
    assert set(np.diff(passed).sum(axis=1)) == {3}


def test_the_send_to_stock_ratio_is_safe_at_zero_counts():
    ratio, clear = send_to_stock(np.array([6000.0, 4000, 0, 40]), np.array([200.0, 800, 0, 0]))
    np.testing.assert_allclose(ratio, [3, 0.5, 1, 9], rtol=0.01)
    assert clear.tolist() == [True, False, False, True]
    for sends, stock in product([np.zeros(2), np.array([1.0, 0])], [np.zeros(2), np.array([0.0, 1])]):
        ratio, clear = send_to_stock(sends, stock)
        assert np.isfinite(ratio).all() and not clear.any()


def test_a_gene_that_follows_from_another_travels_with_it():
    shades = {"navy": "blue", "sky": "blue", "wine": "red"}
    designs = [
        {"family": (shades[shade],), "fit": (fit,), "shade": (shade,)}
        for shade, fit in product(shades, "abc" * 3)
    ]
    assert read_genome(designs, {}, []).units == [[0, 2], [1]]
    assert read_genome(designs, {}, [["Fit", "shade"]]).units == [[0, 1, 2]]
