"""On simulated vectors: each value has a direction, and an article is the sum of its values' and noise."""

import numpy as np
import pytest

from benchmarks.checks.records import record_of
from consumers.checks.labelled import Labelled
from consumers.checks.learning import learn_looks
from consumers.checks.looks import Looks
from consumers.checks.tags import apart, judge
from consumers.checks.verdicts import Verdicts
from infra.errors import FashionDNAError
from schemas.records import Tag

BRANDS, COLOURS = ["Oskelle", "Tarnwick", "Vellumo"], ["Red", "Blue"]
DIRECTIONS = dict(zip([*BRANDS, *COLOURS, "Bag"], np.eye(128), strict=False))


def article(number, looks, attributes, **fields):
    vector = sum(DIRECTIONS[each] for each in looks) + np.random.default_rng(number).normal(0, 0.12, 128)
    record = record_of(f"a{number}", vector / np.linalg.norm(vector), attributes=attributes, **fields)
    return Labelled.of(vars(record), Verdicts())


@pytest.fixture(scope="module")
def shop():
    chance, articles = np.random.default_rng(0), []
    for number in range(240):
        brand, colour = BRANDS[number % 3], COLOURS[number % 2]
        attributes = {
            "Vendor": brand,
            "Color": colour,
            "warehouse": chance.choice(list("ABC")),
            "sku": number // 3,
        }
        articles.append(article(number, [brand, colour], attributes, style_id=f"s{number // 3}"))
    return articles + [article(n, ["Bag", "Red"], {"Color": "Red", "strap": "Long"}) for n in range(240, 270)]


def found(shop, *more):
    return judge(more, learn_looks([*shop, *more]))


def test_a_catalogue_that_is_right_has_next_to_no_findings(shop):
    assert sum(map(len, judge(shop, learn_looks(shop)))) <= 2


def test_a_wrong_brand_is_found_under_the_shops_own_name_for_brands(shop):
    (findings,) = found(
        shop, article(900, ["Oskelle", "Red"], {"Vendor": "TARNWICK", "Color": "Red", "warehouse": "A"})
    )
    brand, tags = apart(findings)
    assert (brand.name, brand.claimed, brand.suggestions[0].value, tags) == (
        "Vendor",
        ["TARNWICK"],
        "Oskelle",
        [],
    )


def test_the_colourways_of_a_style_cannot_vouch_for_each_other(shop):
    genuine = [article(n, ["Bag", "Blue"], {"Vendor": "Small"}) for n in range(800, 808)]
    fakes = [article(n, ["Oskelle", "Red"], {"Vendor": "Small"}, style_id="fake") for n in range(900, 920)]
    assert all(each["brand"].problem == "doubtful" for each in found(shop + genuine, *fakes))


def test_neither_a_new_brand_nor_what_photos_cannot_show_is_doubted(shop):
    attributes = {"Vendor": "Newcomer", "Color": ["Blue", "Red"], "warehouse": "C"}
    assert found(shop, article(900, ["Oskelle", "Red"], attributes)) == [{}]


def test_an_attribute_is_missing_only_where_such_articles_have_it(shop):
    bag, shirt = found(
        shop, article(900, ["Bag", "Red"], {"Color": " "}), article(901, ["Vellumo", "Blue"], {})
    )
    assert {each.name: each.suggestions[0].value for each in bag.values()} == {
        "Color": "Red",
        "strap": "Long",
    }
    assert {each.name for each in shirt.values()} == {"Vendor", "Color", "warehouse"}
    assert apart(shirt)[0] is None


def test_a_source_is_not_asked_for_another_sources_attributes(shop):
    others = [article(n, ["Bag", "Red"], {"Color": "Red"}, source="other") for n in range(900, 905)]
    assert found(shop, *others) == [{}] * 5


def test_a_trained_models_tags_fill_gaps_and_contradict_nothing():
    guesses = [
        ("category", "Tees", 0.99),
        ("colour", "Navy", 0.95),
        ("pattern", "Dots", 0.9),
        ("fit", "Slim", 0.4),
    ]
    tags = [Tag(name=name, value=value, confidence=confidence) for name, value, confidence in guesses]
    (findings,) = judge([article(0, ["Blue"], {"Product Type": "Top", "Color": "Blue"}, tags=tags)], None)
    assert [(each.name, each.problem, each.suggestions[0].value) for each in findings.values()] == [
        ("pattern", "missing", "Dots")
    ]


@pytest.mark.parametrize("count", [0, 1, 12])
def test_a_tiny_catalogue_of_one_style_and_one_vector_can_be_fitted(count):
    articles = [article(0, ["Red"], {"brand": BRANDS[n % 2], "note": []}, style_id="s") for n in range(count)]
    assert judge(articles, Looks.from_bytes(learn_looks(articles).to_bytes())) == [{}] * count


def test_a_stored_fit_judges_alike_and_a_damaged_one_is_refused(shop):
    looks = learn_looks(shop)
    assert judge(shop, Looks.from_bytes(looks.to_bytes()), everything=True) == judge(
        shop, looks, everything=True
    )
    assert "sku" not in looks.values
    with pytest.raises(FashionDNAError, match="checks fit"):
        Looks.from_bytes(looks.to_bytes()[:100])
