import numpy as np
import pytest
import torch

from consumers.recommend import training
from consumers.recommend.articles import Article
from consumers.recommend.assortment import Assortment
from consumers.recommend.clustering import cluster, keep_names, tastes_of
from consumers.recommend.evaluation import exact_lists
from consumers.recommend.feedback import Demand, Stock
from consumers.recommend.learning import TORCH
from consumers.recommend.model import Model
from consumers.recommend.networks import Networks
from consumers.recommend.packing import DamagedFitError
from consumers.recommend.personal import Recommender
from consumers.recommend.scoring import pick
from tests.consumers.recommend.support import LOOKS, events_of, feedback, loyal_shoppers, photographed

ARTICLES = 400


def quickly(events, catalogue, steps):
    with pytest.MonkeyPatch.context() as patch:
        for name, count in (("TOWERS", 6 * steps), ("TOWERS_AGAIN", steps), ("RANKER", steps)):
            patch.setattr(training, name, (0, count, count))
        return training.train(events, catalogue)


@pytest.fixture(scope="module")
def events():
    return events_of(*loyal_shoppers(ARTICLES))


@pytest.fixture(scope="module")
def model(events):
    articles = map(photographed, range(ARTICLES))
    return Model.from_bytes(quickly(events, {each.article_id: each for each in articles}, 8).to_bytes())


class NothingWithdrawn(dict):
    def is_withdrawn(self, _):
        return False


@pytest.fixture
def shop(model, events):
    return Assortment(Demand(events), Stock(), NothingWithdrawn(), None, model)


def test_an_article_that_no_one_has_seen_is_recommended_by_its_look(model, events):
    new = [photographed(number) for number in range(1000, 1000 + 5 * LOOKS)]
    numbers = np.array([events.customers[f"C{look}"] for look in range(LOOKS)])
    for look, ids in enumerate(
        exact_lists(model, events, numbers, [each.article_id for each in new], new)["ranker"]
    ):
        assert {int(each[1:]) % LOOKS for each in ids[:5]} == {look}


def test_numpy_serves_what_torch_trained(shop, model):
    customers = shop.scorer.customers(np.arange(5), ["A1"])
    past, offered = customers.past, pick(shop.scorer.seen(["A2", "A3", "A1"]), np.tile(np.arange(3), (5, 1)))
    inputs = past, pick(customers.articles, past.article), offered
    past_, events_, offered_ = (type(each)(*map(torch.tensor, each)) for each in inputs)
    trained = Networks({name: torch.tensor(each) for name, each in model.weights.items()}, TORCH)
    vectors = trained.customer(past_, events_.taste)
    np.testing.assert_allclose(vectors, customers.vectors, atol=1e-4)
    served = model.networks.correction(past, customers.vectors, *inputs[1:])
    np.testing.assert_allclose(trained.correction(past_, vectors, events_, offered_), served, atol=1e-4)
    assert served.std() > 1e-3


def test_a_score_depends_neither_on_other_customers_nor_on_the_rest_of_the_list(model, events):
    longer = events.extended(feedback(*[(200, "C1", f"A{number}", "view") for number in range(30)]))
    scorer = Assortment(Demand(longer), Stock(), NothingWithdrawn(), None, model).scorer
    numbers = np.array([longer.customers["C0"], longer.customers["C1"]])
    ((_, alone),) = scorer.scores(scorer.customers(numbers[:1]), [["A7"]])
    (_, among), _ = scorer.scores(scorer.customers(numbers), [["A7", "A8"], ["A1", "A2", "A3"]])
    assert among[0] == pytest.approx(alone[0], abs=1e-4)


def test_the_search_goes_deeper_when_a_customers_best_are_out_of_stock(shop, model):
    ids, vectors = np.array(model.articles.ids), model.vectors(model.articles)

    def search(customers, limit):
        return ids[np.argsort(-customers @ vectors.T)[:, :limit]].tolist()

    (order,) = search(shop.scorer.customers(np.array([0])).vectors, ARTICLES)
    shop.stock.take(feedback(*[(0, None, key, "stock", 0) for key in order[:-8]]))
    (choices,) = Recommender(shop, search).recommend([next(iter(shop.demand.events.customers))], 20)
    assert {choice.article_id for choice in choices} == set(order[-8:])


def test_clusters_find_the_tastes_and_keep_their_names(model, events):
    labels = cluster(tastes_of(model, events), None)
    assert (
        len({(int(name[1:]) % LOOKS, label) for name, label in zip(events.customers, labels, strict=True)})
        == LOOKS
    )
    before = [f"cluster-{9 - label}" if label else None for label in labels]
    assert keep_names(labels, before) == ["cluster-1", "cluster-8", "cluster-7", "cluster-6"]


@pytest.mark.parametrize(
    "rows",
    [
        [(0, "c", f"A{number}") for number in range(11)],
        [(day, f"C{day // 2}", f"A{day % 2}", "view") for day in range(22)],
        [*[(day, None, "A0") for day in range(500)], *[(500, "c", f"A{number}") for number in range(12)]],
    ],
    ids=["one customer at one moment", "only views of two articles", "customers only at the very end"],
)
def test_the_smallest_histories_give_finite_scores(rows):
    model = quickly(events := events_of(*rows), {"B": Article("B")}, 1)
    assert all(np.isfinite(each).all() for each in (*model.weights.values(), model.trends))
    assert len(cluster(tastes_of(model, events), None)) == len(events.customers)


def test_feedback_without_customers_is_refused_with_the_cause():
    with pytest.raises(training.TooLittleFeedbackError, match="customer_id"):
        training.train(events_of(*[(day, None, "A") for day in range(99)]), {})


def test_a_damaged_fit_says_what_to_do(model):
    with pytest.raises(DamagedFitError, match="recommend fit"):
        Model.from_bytes(model.to_bytes()[:-99])
