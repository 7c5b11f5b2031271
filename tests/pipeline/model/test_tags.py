import subprocess
import sys

import numpy as np
import pytest

from infra.errors import FashionDNAError
from pipeline.model.folder import Model
from pipeline.model.spec import Spec
from pipeline.model.tags import HEADS_FILE, MOST_TAGS, Heads, Tagger, sigmoid

AXES = np.eye(128, dtype=np.float32)


def tagger(labels, bias, vocabularies=None, weight=None):
    """An embedding along axis n looks like source n."""
    vocabularies = np.array(vocabularies or [[True] * len(labels)], bool)
    heads = Heads(
        weight=np.zeros((len(labels), 128), np.float32) if weight is None else weight,
        bias=np.array(bias, np.float32),
        wording_hidden=AXES,
        wording_hidden_bias=np.zeros(128, np.float32),
        wording_out=500 * AXES[: len(vocabularies)],
        wording_out_bias=np.zeros(len(vocabularies), np.float32),
        vocabularies=vocabularies,
        slope=np.ones(len(labels), np.float32),
        offset=np.zeros(len(labels), np.float32),
    )
    return Tagger(labels, heads)


def values(tags):
    return [tag["value"] for tag in tags]


def test_lists_each_attributes_best_and_other_likely_values_best_first():
    labels = [("colour", "red"), ("colour", "blue"), ("colour", "green"), ("brand", "Acme"), ("fit", "slim")]
    [tags] = tagger(labels, [0, 2, -2, -2, -9]).tags(AXES[:1])
    assert values(tags) == ["blue", "red", "Acme"]
    assert tags[1] == {"name": "colour", "value": "red", "confidence": 0.5}


def test_an_article_is_tagged_in_its_own_sources_words_and_with_attributes_that_its_source_lacks():
    labels = [("category", "Tees"), ("category", "Topwear"), ("colour", "red")]
    first, second = tagger(labels, [3, 2, 1], [[1, 0, 1], [0, 1, 0]]).tags(AXES[:2])
    assert (values(first), values(second)) == (["Tees", "red"], ["Topwear", "red"])
    assert second[1]["confidence"] == pytest.approx(sigmoid(np.float32(1)), abs=1e-4)


def test_15_000_labels_give_a_short_list_with_every_attribute_whatever_the_batch():
    chance = np.random.default_rng(0)
    labels = [(f"a{n // 1000}", str(n)) for n in range(15_000)]
    big = tagger(
        labels, [0] * 14_000 + [-4] * 1000, weight=chance.normal(size=(15_000, 128)).astype(np.float32)
    )
    embeddings = np.tile(AXES, (2, 1))
    tagged = big.tags(embeddings)
    assert all(len(tags) == MOST_TAGS and len({tag["name"] for tag in tags}) == 15 for tags in tagged)
    assert big.tags(embeddings[200:201]) == [tagged[200]]
    assert big.tags(embeddings[:0]) == []


def test_a_model_folder_gives_the_same_tagger_back_or_none_or_an_error(tmp_path):
    model, saved = Model(tmp_path, "v", "", Spec()), tagger([("färg", "röd"), ("fit", "slim")], [1, 2])
    assert Tagger.of(model) is None
    saved.save(tmp_path)
    assert Tagger.of(model).tags(AXES[:2]) == saved.tags(AXES[:2])
    (tmp_path / HEADS_FILE).write_bytes(b"cut short")
    with pytest.raises(FashionDNAError, match="tagger of model v"):
        Tagger.of(model)


def test_tagging_does_not_load_torch():
    code = "import sys, pipeline.model.tags; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
