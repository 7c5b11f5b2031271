import subprocess
import sys

import numpy as np
import pytest

from infra.errors import FashionDNAError
from pipeline.model.folder import Model
from pipeline.model.spec import Spec
from pipeline.model.tags import HEADS_FILE, MOST_TAGS, Heads, Seen, Tagger, sigmoid

AXES = np.eye(8, dtype=np.float32)


def tagger(labels, bias, wording=None, weight=None):
    """An article along axis n is like landmark n and no other."""
    heads = Heads(
        mean=np.zeros(8, np.float32),
        scale=np.full(8, 4, np.float32),
        landmarks=4 * AXES,
        weight=np.zeros((len(labels), 8), np.float32) if weight is None else np.float32(weight),
        bias=np.float32(bias),
        wording=np.float32([*(wording or np.ones((2, len(labels)))), [1] * len(labels)]),
    )
    return Tagger(labels, ["a", "b"], heads)


def seen(axes, source=None):
    return [Seen(AXES[[axis]], source) for axis in axes]


def values(tags):
    return [tag["value"] for tag in tags]


def test_lists_each_attributes_best_and_other_likely_values_best_first():
    labels = [("colour", "red"), ("colour", "blue"), ("colour", "green"), ("brand", "Acme"), ("fit", "slim")]
    [tags] = tagger(labels, [0, 2, -2, -2, -9]).tags(seen([0]))
    assert values(tags) == ["blue", "red", "Acme"]
    assert tags[1] == {"name": "colour", "value": "red", "confidence": 0.5}


def test_an_article_is_tagged_in_its_own_sources_words_and_one_of_no_known_source_in_anyones():
    labels = [("category", "Tees"), ("category", "Topwear")]
    worded = tagger(labels, [-4, -4], [[1, 0], [0, 1]], np.outer([7, 6], AXES[0]))
    a, b, new, none = worded.tags([seen([0], source)[0] for source in ("a", "b", "new", None)])
    assert (values(a), values(b), values(new)) == (["Tees"], ["Topwear"], ["Tees", "Topwear"])
    assert none == new
    assert b[0]["confidence"] == pytest.approx(sigmoid(np.float32(2)), abs=1e-4)


def test_15_000_labels_give_a_short_list_with_every_attribute_whatever_the_batch():
    chance = np.random.default_rng(0)
    labels = [(f"a{n // 1000}", str(n)) for n in range(15_000)]
    big = tagger(labels, [0] * 14_000 + [-4] * 1000, weight=chance.normal(size=(15_000, 8)))
    articles = seen(list(range(8)) * 32)
    tagged = big.tags(articles)
    assert all(len(tags) == MOST_TAGS and len({tag["name"] for tag in tags}) == 15 for tags in tagged)
    assert big.tags(articles[200:201]) == [tagged[200]]
    assert big.tags([]) == []


def test_a_model_folder_gives_the_same_tagger_back_or_none_or_an_error(tmp_path):
    model, saved = Model(tmp_path, "v", "", Spec()), tagger([("färg", "röd"), ("fit", "slim")], [1, 2])
    assert Tagger.of(model) is None
    saved.save(tmp_path)
    assert Tagger.of(model).tags(seen([0, 1], "b")) == saved.tags(seen([0, 1], "b"))
    (tmp_path / HEADS_FILE).write_bytes(b"cut short")
    with pytest.raises(FashionDNAError, match="tagger of model v"):
        Tagger.of(model)


def test_tagging_does_not_load_torch():
    code = "import sys, pipeline.model.tags; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
