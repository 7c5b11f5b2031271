import numpy as np
import pytest
from scipy.optimize import approx_fprime

from benchmarks.size import quality
from consumers.size import prior, student
from consumers.size.learning import Photographed, learn
from consumers.size.model import SizeModel
from consumers.size.scorer import SizeScorer
from infra.errors import FashionDNAError
from pipeline.scoring.scorer import Subject

KNOWN, NEW = 240, 100


@pytest.fixture(autouse=True)
def small_network(monkeypatch):
    monkeypatch.setattr(student, "UNITS", 32)


def shop(tight, seed=0):
    """Made-up embeddings of three colourways a style. `tight` picks those that run small."""
    chance = np.random.default_rng(seed)
    traits = np.repeat(chance.normal(size=(200, 6)), 3, 0)[: KNOWN + NEW]
    vectors = (traits @ chance.normal(size=(6, 128)) + chance.normal(size=(len(traits), 128)) / 3).astype("f")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    truth = tight(traits, chance)
    categories = [("Coats", "Shoes")[row // 3 % 2] for row in range(len(truth))]
    shares = [
        (0.3 if small else 0.06, 0.2 if name == "Shoes" else 0.04)
        for small, name in zip(truth, categories, strict=True)
    ]
    outcomes = np.array([chance.multinomial(80, [*each, 1 - sum(each)]) for each in shares[:KNOWN]], float)
    ids = [f"a{row}" for row in range(len(truth))]
    styles = [f"s{row // 3}" for row in range(KNOWN)]
    model = learn(outcomes, categories[:KNOWN], Photographed(ids[:KNOWN], styles, vectors[:KNOWN]))
    subjects = [
        Subject(ids[row], None, vectors[row], {"Product Type": [categories[row]]}) for row in range(len(ids))
    ]
    return SizeModel.of(model.to_bytes()), subjects, truth


def test_a_new_article_is_judged_by_its_photos_and_its_category():
    model, subjects, truth = shop(lambda traits, _: traits[:, 0] > 0.8)
    scores = SizeScorer().score(model, "v", subjects[KNOWN:])
    small, large = np.array([(score.too_small, score.too_large) for score in scores]).T
    assert small[truth[KNOWN:]].mean() > 0.2
    assert small[~truth[KNOWN:]].mean() < 0.1
    shoes = np.array([score.category == "Shoes" for score in scores])
    assert (large[shoes].mean(), large[~shoes].mean()) == pytest.approx((0.2, 0.04), abs=0.02)
    assert "too_large" not in {score.flag for score in scores}  # for shoes, that is usual
    assert {score.prior for score in scores} == {"photos"}
    assert scores[5:6] == SizeScorer().score(model, "v", subjects[KNOWN + 5 : KNOWN + 6])


@pytest.mark.parametrize("seed", range(3))
def test_photos_that_tell_nothing_are_left_out_though_colourways_look_and_fit_alike(seed):
    model, subjects, _ = shop(
        lambda traits, chance: np.repeat(chance.random(200) < 0.2, 3)[: len(traits)], seed
    )
    scores = SizeScorer().score(model, "v", subjects)
    assert {(score.prior, score.flag) for score in scores} == {("category", None)}


@pytest.mark.parametrize(
    "outcomes", [[[0, 0, 1]], [[1, 0, 0]], [[0, 5, 0], [0, 9, 0]], [[10**9, 0, 10**12]] * 3]
)
def test_a_tiny_or_lopsided_shop_still_gets_proper_shares(outcomes):
    model = learn(np.array(outcomes, float), [None] * len(outcomes), quality.NO_PHOTOS)
    (score,) = SizeScorer().score(model, "v", [Subject("new", None, np.ones(128, "f"), {})])
    assert min(score.too_small, score.too_large) >= 0
    assert score.too_small + score.too_large < 1
    assert (score.prior, score.flag) == ("shop", None)


def test_the_priors_gradient_is_that_of_its_cost():
    chance = np.random.default_rng(0)
    data = chance.uniform(0.05, 0.2, (20, 2)), chance.normal(size=(20, 2)), chance.poisson([2, 2, 9], (20, 3))
    cuts = prior.START + chance.normal(size=prior.START.shape) / 5
    numerical = approx_fprime(cuts.ravel(), lambda flat: prior.cost(flat.reshape(cuts.shape), *data)[0], 1e-6)
    np.testing.assert_allclose(prior.cost(cuts, *data)[1].ravel(), numerical, atol=1e-3)


def test_a_damaged_fit_asks_for_a_new_one():
    with pytest.raises(FashionDNAError, match="size fit"):
        SizeModel.of(b"not a fit")


def test_ten_real_reviews_tell_more_than_their_raw_share(shared_data):
    first, later, categories = quality.first_and_later_reviews(
        shared_data / "fit-renttherunway/fit_feedback.parquet"
    )
    ours, raw = (
        quality.judge(shares, later) for shares in (quality.shares_from(first, categories), first[:, :2] / 10)
    )
    assert ours["mean AUC"] > raw["mean AUC"] + 0.005
    assert ours["calibration error"] < raw["calibration error"] / 2
