import numpy as np
import pytest
from sklearn.metrics import label_ranking_average_precision_score

from pipeline.model.tags import sigmoid
from trainer.evaluation import retrieval
from trainer.evaluation.attributes import attribute_figures, calibration_error
from trainer.evaluation.embedding import Embedded
from trainer.evaluation.source_probe import probe_figures
from trainer.tagging.calibration import fit_platt


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def embedded(corpus, features):
    queries = np.arange(len(corpus))
    altered = features[corpus.first_photo[:-1][np.diff(corpus.first_photo) == 1]]
    return Embedded(corpus, queries, features, altered, lambda sets: unit(sets.mean(1)))


def test_ranks_in_pieces_agree_with_scikit_learn_and_a_full_sort(monkeypatch):
    monkeypatch.setattr(retrieval, "SCORES_AT_ONCE", 150)
    chance = np.random.default_rng(0)
    gallery, targets = unit(chance.normal(size=(50, 8))), chance.integers(50, size=20)
    queries = unit(gallery[targets] + chance.normal(size=(20, 8)) / 2)
    figures = retrieval.retrieval_figures([retrieval.ranks(queries, gallery, targets)])
    scores = queries @ gallery.T
    assert figures["mAP"] == pytest.approx(label_ranking_average_precision_score(np.eye(50)[targets], scores))
    assert figures["recall@1"] == (scores.argmax(1) == targets).mean()
    expected = np.argsort(-gallery[targets] @ gallery.T)[:, 1:4]
    assert (retrieval.nearest_others(gallery, targets, 3) == expected).all()


@pytest.mark.parametrize("output", [1, np.nan])
def test_a_model_with_one_output_for_everything_ranks_last(output):
    same = unit(np.full((9, 4), output))
    assert retrieval.ranks(same, same, np.arange(9)).tolist() == [9] * 9


def test_no_query_photo_is_in_its_own_gallery(corpus_of):
    corpus = corpus_of([{"photos": 3}, {"photos": 2, "street": 1}, {}])
    searches = {
        each.task: each for each in retrieval.searches(embedded(corpus, np.eye(7, 128, dtype=np.float32)), 0)
    }
    assert searches["last_photo"].queries.argmax(1).tolist() == [2, 4]
    assert searches["last_to_first"].gallery.argmax(1).tolist() == [0, 3, 6]
    assert searches["street_photo"].targets.tolist() == [1]
    assert searches["altered_photo"].targets.tolist() == [2]
    for task in ("last_photo", "last_to_first", "street_photo"):
        assert not (searches[task].queries @ searches[task].gallery.T).any()


def test_the_neighbour_is_another_article_and_shares_the_main_value(corpus_of):
    colours = [["red"], ["Red", "blue"], ["blue"], ["green", "blue"], []]
    corpus = corpus_of([{"attributes": {"colour": each}} for each in colours])
    figures = attribute_figures(embedded(corpus, np.eye(128, dtype=np.float32)[[0, 0, 1, 1, 2]]), 0, None)
    assert figures == {"colour": {"articles": 4, "neighbour": 0.5}}


def test_the_probe_tells_a_photo_style_from_an_assortment(corpus_of):
    kinds = {"a": ["dress"] * 40 + ["shoe"] * 160, "b": ["dress"] * 40 + ["hat"] * 160}
    corpus = corpus_of([{"source": s, "attributes": {"category": kind}} for s in kinds for kind in kinds[s]])
    by_kind = np.eye(8)[corpus.kind] + np.random.default_rng(0).normal(size=(400, 8)) / 10
    blind = probe_figures(corpus, by_kind, np.arange(400))
    assert blind["overall"]["lead"] > 0.3
    assert abs(blind["within_category"]["lead"]) < 0.15
    telling = probe_figures(corpus, by_kind + np.eye(8)[corpus.main_source + 4], np.arange(400))
    assert telling["within_category"]["lead"] == 0.5


def test_platt_scaling_repairs_overconfidence():
    chance = np.random.default_rng(0)
    true_logits = chance.normal(size=4000).astype(np.float32) * 2
    right, claimed = chance.random(4000) < sigmoid(true_logits), 3 * true_logits + 2
    slope, offset = fit_platt(claimed, right, np.array([1, 0], np.float32))
    assert calibration_error(sigmoid(claimed), right) > 0.1
    assert calibration_error(sigmoid(claimed * slope + offset), right) < 0.02
