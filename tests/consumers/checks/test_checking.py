import json
from itertools import count
from random import Random

import numpy as np
import pytest

from benchmarks.checks.copies import altered
from benchmarks.checks.records import record_of
from consumers.checks.checking import Checking
from consumers.checks.verdicts import Verdicts, pair_decision, tag_decision
from infra.kafka import groups
from infra.kafka.records import Record
from infra.stores.objects import Objects

OFFSETS = count()
NEAR, FAR = np.eye(128)[:2]


def record(key, value):
    return Record("topic", 0, next(OFFSETS), key, value and value.model_dump_json().encode(), 0, {})


@pytest.fixture
def checking(settings, photos):
    objects = Objects(settings)
    for name, path in zip(["red", "chart", "blue"], photos[::2], strict=False):
        objects.put(name, path.read_bytes())
    objects.put("red again", altered(objects.get("red"), Random(0)))
    objects.put("damaged", b"\xff\xd8\xff")
    return Checking(groups.checks("starter"), [0], objects)


def named(checking):
    """The records that change, as the ids that each names."""
    return {
        output.key: output.value and [each["article_id"] for each in json.loads(output.value)["duplicates"]]
        for output in checking.check(100)
    }


def arrive(checking, article_id, photos, vector=NEAR, **fields):
    checking.learn([record(article_id, photos and record_of(article_id, vector, photos=photos, **fields))])
    checking.press([article_id], unseen=True)
    return named(checking)


def test_a_copy_of_any_view_is_a_duplicate_but_a_shared_size_chart_is_not(checking):
    assert arrive(checking, "a", ["blue", "chart", "red"]) == {}
    assert arrive(checking, "colourway", ["damaged", "chart", "gone"]) == {}
    assert arrive(checking, "b", ["red again"]) == {"b": ["a"]}


@pytest.mark.parametrize("photos_now", [None, ["blue"]])
def test_a_finding_goes_when_the_other_article_is_withdrawn_or_gets_other_photos(checking, photos_now):
    arrive(checking, "a", ["red"])
    arrive(checking, "b", ["red again"])
    assert arrive(checking, "a", photos_now) == {"b": None}


def test_a_withdrawn_article_is_left_out_of_later_sweeps_and_is_checked_again_if_it_returns(checking):
    arrive(checking, "a", ["red"])
    arrive(checking, "b", ["red again"])
    assert arrive(checking, "b", None) == {"b": None}
    checking.sweep([0], unseen=False)
    assert list(checking.due) == ["a"]
    assert arrive(checking, "b", ["red again"]) == {"b": ["a"]}


def test_a_finding_stays_unwritten_and_unchanged_when_only_a_title_changes(checking):
    arrive(checking, "a", ["red"])
    arrive(checking, "b", ["red again"])
    assert checking.learn([record("a", record_of("a", NEAR, photos=["red"], title="New"))]) == {"a"}
    assert named(checking) == {}


def test_a_decision_clears_a_pair_and_undoing_it_brings_the_pair_back(checking):
    arrive(checking, "a", ["red"])
    arrive(checking, "b", ["red again"])
    checking.hear([record("pair", pair_decision("b", "a", same=False))])
    assert named(checking) == {"b": None}
    checking.hear([record("pair", None)])
    assert named(checking) == {"a": ["b"], "b": ["a"]}


def test_an_ean_joins_articles_that_look_unlike_but_a_filler_does_not(checking):
    arrive(checking, "a", ["red"], eans=["036000291452", "00000000", "n/a"])
    assert arrive(checking, "b", ["blue"], FAR, eans=["00000000", "n/a"]) == {}
    assert arrive(checking, "c", ["chart"], FAR, eans=["0036000291452"]) == {"c": ["a"]}
    assert arrive(checking, "a", ["red"]) == {"c": None}


def test_a_decision_on_a_tag_lapses_when_the_shop_writes_a_value_that_staff_have_not_seen():
    verdicts, decision = Verdicts(), tag_decision("a", {"Colour": ["Red"]}, "colour", [" Blue", ""])
    broken = decision.model_copy(update={"subject": ["b", "Colour"], "details": {"values": "Blue"}})
    verdicts.apply([record("good", decision), record("broken", broken)])
    assert list(verdicts) == [decision]
    assert (decision.subject, decision.verdict) == (["a", "Colour"], "corrected")
    settled = [verdicts.settled("a", {"Colour": [value]}) for value in ("Red", "Blue", "Green")]
    assert settled == [{"Colour": ["Blue"]}, {"Colour": ["Blue"]}, {}]
