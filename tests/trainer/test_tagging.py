import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.kernel_ridge import KernelRidge

from pipeline.model.colour import COLOUR_WIDTH
from pipeline.model.tags import likeness, squared_lengths
from trainer.console import Console
from trainer.data.splits import Split, style_position
from trainer.evaluation.attributes import attribute_figures
from trainer.evaluation.embedding import Embedded
from trainer.tagging import fit, ridge


def fitted(corpus, looks, noise=0.05):
    """Articles with the same look have the same features, but for noise."""
    chance = np.random.default_rng(0)
    features = chance.normal(size=(max(looks) + 1, 8))[looks] + noise * chance.normal(size=(len(looks), 8))
    features = np.pad(features, [(0, 0), (0, COLOUR_WIDTH)]).astype(np.float32)

    def fuse(sets):
        return sets[:, 0, :128]

    embedded = Embedded(corpus, corpus.articles(Split.TEST), features, features, fuse)
    return embedded, fit.fit_tagger(embedded, Console())


def best(embedded, tagger, article):
    [tags] = tagger.tags(embedded.seen(np.array([article])))
    return {tag["name"]: tag for tag in reversed(tags)}


def test_ridge_in_pieces_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(ridge, "RARITY", 0)
    chance = np.random.default_rng(0)
    points, given = chance.normal(size=(40, 5)).astype(np.float32), chance.random((40, 3)) < 0.3
    mutual = likeness(points, points, squared_lengths(points))
    ours = ridge.Ridge(mutual, 3)
    for part in slice(25), slice(25, None):
        ours.add(mutual[part], csr_array(given[part]))
    theirs = KernelRidge(alpha=ridge.PENALTY, kernel="rbf", gamma=1).fit(points, given.astype(float))
    np.testing.assert_allclose(mutual @ ours.weights().T, theirs.predict(points), atol=5e-3)


def test_sources_whose_photos_look_alike_get_their_own_words_and_the_attributes_that_they_lack(corpus_of):
    def record(number):
        look = number // 2 % 2
        if number % 2:
            return {"source": "b", "attributes": {"category": ["Topwear", "Footwear"][look]}}
        return {
            "source": "a",
            "attributes": {"category": ["Tees", "Shoes"][look], "fabric": ["knit", "hide"][look]},
        }

    corpus = corpus_of([record(number) for number in range(400)])
    embedded, tagger = fitted(corpus, [number // 2 % 2 for number in range(400)])
    assert attribute_figures(embedded, 0, tagger)["category"]["accuracy"] == 1
    tags = best(embedded, tagger, 3)
    assert (tags["category"]["value"], tags["fabric"]["value"]) == ("Footwear", "hide")
    assert min(tag["confidence"] for tag in tags.values()) > 0.8


def test_a_small_source_may_get_a_word_that_it_has_not_used_yet(corpus_of):
    records = [{"source": "big", "attributes": {"colour": f"c{number % 4}"}} for number in range(200)]
    records += [{"source": "small", "attributes": {"colour": f"c{look}"}} for look in (0, 1, 2)]
    corpus = corpus_of([*records, {"source": "small"}])
    embedded, tagger = fitted(corpus, [number % 4 for number in range(204)])
    assert best(embedded, tagger, 203)["colour"]["value"] == "c3"


def test_test_articles_teach_nothing(corpus_of):
    def records(held_out_colour):
        held_out = [style_position(f"A{number}") < 0.15 for number in range(100)]
        return [
            {"source": "ab"[n % 2], "attributes": {"colour": held_out_colour if held_out[n] else f"c{n % 4}"}}
            for n in range(100)
        ]

    first, second = (
        fitted(corpus_of(records(each)), [n % 4 for n in range(100)])[1] for each in ("c0", "c1")
    )
    for name in ("weight", "bias", "wording"):
        np.testing.assert_array_equal(getattr(first.heads, name), getattr(second.heads, name))


def test_more_articles_than_landmarks_give_calibrated_tags(corpus_of, monkeypatch):
    monkeypatch.setattr(fit, "MOST_LANDMARKS", 64)
    monkeypatch.setattr(fit, "ARTICLES_AT_ONCE", 500)
    looks = [number % 5 for number in range(3000)]
    embedded, tagger = fitted(corpus_of([{"attributes": {"fit": f"f{look}"}} for look in looks]), looks, 1.5)
    figures = attribute_figures(embedded, 0, tagger)["fit"]
    assert len(tagger.heads.landmarks) == 64
    assert 0.5 < figures["accuracy"] < 0.95
    assert figures["calibration_error"] < 0.08


@pytest.mark.parametrize("count", [4, 60])
def test_one_photo_for_every_article_and_no_validation_still_fit(corpus_of, count):
    names = [name for name in map(str, range(200)) if style_position(name) > 0.25][:count]
    corpus = corpus_of([{"style_id": name, "attributes": {"colour": "red"}} for name in names])
    embedded, tagger = fitted(corpus, [0] * count, noise=0)
    assert best(embedded, tagger, 0)["colour"]["confidence"] > 0.5
