from datetime import date, timedelta

import numpy as np
import pytest

from consumers.design.feedback import TooLittleFeedbackError
from infra.errors import FashionDNAError, NotFoundError
from schemas import tables
from schemas.tables import CUSTOMER_CLUSTERS
from tests.design_shop import LONG_AGO, append, blouses, event, fill_lake, likes, ratings, run, share_with

SHOP = blouses(product_type="Blouse")
RED, BLUE = likes("Red", "Silk"), likes("Blue", "Wool")


def test_opposite_segments_get_opposite_designs_that_are_all_new(settings):
    fill_lake(
        settings, SHOP, ratings(SHOP, RED, segment="bold") + ratings(SHOP, BLUE, seed=1, segment="o'calm")
    )
    bold, calm = run(settings, "bold"), run(settings, "O'Calm")
    assert share_with(bold[:5], "Red", "Silk") == share_with(calm[:5], "Blue", "Wool") == 1
    assert share_with(bold, "Blue") == share_with(calm, "Red") == 0
    designs = [frozenset((name, *values) for name, values in each.attributes.items()) for each in bold]
    assert len(set(designs) - {frozenset(design.items()) for design in SHOP.values()}) == 10
    best = bold[0]
    assert best.expected.baseline < best.expected.low < 0.8 < best.expected.high
    assert [each.expected.mean for each in bold] == sorted(
        (each.expected.mean for each in bold), reverse=True
    )
    assert {"Red", "Silk"} & set(SHOP[best.mood_board[0]].values())
    assert best.novelty > 0 and np.linalg.norm(best.embedding) == pytest.approx(1, abs=1e-4)
    for each in bold:
        for origin in each.origins:
            ((name, (value,)),) = origin.attributes.items()
            givers = [parent for parent in each.parents if SHOP[parent][name] == value]
            assert len(givers) == {"mutation": 0, "parent": 1, "both": 2}[origin.source]
            assert origin.source != "parent" or givers == [origin.parent]


def test_a_window_or_a_season_keeps_other_times_out_and_a_drift_is_followed(settings):
    summer = LONG_AGO + timedelta(170)
    fill_lake(settings, SHOP, ratings(SHOP, RED) + ratings(SHOP, BLUE, start=summer))
    assert share_with(run(settings, last_day=date(2015, 3, 1))[:3], "Red", "Silk") == 1
    assert share_with(run(settings, season="winter")[:3], "Red", "Silk") == 1
    assert share_with(run(settings)[:3], "Blue", "Wool") == 1


def test_one_recent_event_does_not_empty_the_default_window(settings):
    fill_lake(settings, SHOP, [*ratings(SHOP, RED), event("B1", "view", LONG_AGO + timedelta(3000))])
    assert share_with(run(settings)[:3], "Red") == 1


def test_two_alleles_that_only_work_together_are_found(settings):
    shop = blouses(130)
    together = lambda design: 0.8 if (design["Color"], design["pattern"]) == ("Green", "Dotted") else 0.3  # noqa: E731
    fill_lake(settings, shop, ratings(shop, together))
    best = run(settings)[0]
    assert best.category is None and share_with([best], "Green", "Dotted")
    assert "Color green and pattern dotted do better together than apart" in best.reasons


def test_a_number_between_the_extremes_can_be_best(settings):
    shop = {name: design | {"length": f"{50 + n} cm"} for n, (name, design) in enumerate(SHOP.items())}
    fill_lake(settings, shop, ratings(shop, lambda design: 0.8 - abs(int(design["length"][:2]) - 74) / 40))
    assert all(66 <= int(each.attributes["length"][0][:2]) <= 82 for each in run(settings)[:3])


def test_unanimous_feedback_does_not_break_the_fit(settings):
    fill_lake(settings, SHOP, ratings(SHOP, lambda design: design["Color"] == "Red"))
    proposals = run(settings)
    assert share_with(proposals, "Red") == 1 and proposals[0].expected.low > 0.9


@pytest.mark.parametrize(
    ("kinds", "measure"),
    [
        (lambda kept: {"send": 50, "sale": kept, "return": 50 - kept}, "sends that were kept"),
        (lambda kept: {"send": 50, "sale": 45, "return": 45 - kept}, "sends that were kept"),
        (lambda kept: {"send": 50, "return": 50 - kept}, "sends that were kept"),
        (lambda kept: {"view": 50, "sale": kept}, "views that led to a sale"),
        (lambda kept: {"sale": 50, "return": 50 - kept}, "sales that were kept"),
        (lambda kept: {"sale": kept}, "articles outsold"),
        (lambda kept: {"sale": kept, "return": kept // 5}, "articles outsold"),
    ],
)
def test_shops_without_ratings_are_served(settings, kinds, measure):
    events = [
        event(name, kind, LONG_AGO + timedelta(7 * later), quantity)
        for name, design in SHOP.items()
        for later, (kind, quantity) in enumerate(kinds(int(50 * RED(design))).items())
    ]
    fill_lake(settings, SHOP, events)
    best = run(settings)[0]
    assert best.run.measure == measure and share_with([best], "Red", "Silk")
    assert measure == "articles outsold" or best.expected.mean == pytest.approx(0.8, abs=0.08)


def test_aspects_count_by_their_weights(settings):
    fill_lake(settings, SHOP, ratings(SHOP, RED, aspect="style") + ratings(SHOP, BLUE, aspect="price"))
    assert share_with(run(settings, rules={"weights": {"price": 0}})[:3], "Red", "Silk") == 1
    assert share_with(run(settings, rules={"weights": {"price": 9}})[:3], "Blue", "Wool") == 1


def test_a_customer_cluster_is_a_segment(settings):
    fill_lake(
        settings, SHOP, ratings(SHOP, RED, customer_id="ann") + ratings(SHOP, BLUE, each=60, customer_id="bo")
    )
    append(settings, CUSTOMER_CLUSTERS, [{"customer_id": "ann", "segment": "cluster-3"}])
    assert share_with(run(settings, "cluster-3")[:3], "Red", "Silk") == 1


def test_an_allele_that_is_sent_far_more_than_stocked_is_offered(settings):
    levels = [event(name, "stock", LONG_AGO - timedelta(9), 500) for name in SHOP]
    levels += [
        event(name, "stock", LONG_AGO - timedelta(2), 0) for name in SHOP if SHOP[name]["pattern"] == "Floral"
    ]
    fill_lake(
        settings, SHOP, ratings(SHOP, RED) + levels + [event(name, "send", quantity=30) for name in SHOP]
    )
    gaps = [
        origin for each in run(settings) for origin in each.origins if "under-represented" in origin.reason
    ]
    assert {"pattern": ["Floral"]} in [origin.attributes for origin in gaps]
    assert "0% of stock" in gaps[0].reason


def test_categories_are_not_crossed_and_thin_ones_are_named(settings):
    shop = SHOP | blouses(prefix="S", product_type="Skirt") | blouses(2, "H", product_type="Hat")
    fill_lake(settings, shop, ratings(shop, RED))
    proposals = run(settings)
    assert {each.category for each in proposals} == {"Blouse", "Skirt"}
    assert all(shop[parent]["product_type"] == each.category for each in proposals for parent in each.parents)
    assert "Hat" in proposals[0].run.notes[0]
    assert {each.category for each in run(settings, category="skirt")} == {"Skirt"}


def test_the_same_seed_and_versions_give_the_same_proposals(settings):
    fill_lake(settings, SHOP, ratings(SHOP, RED))
    rules = {"selection": "roulette", "crossover": "k-point", "mutation": "frequency"}
    first = run(settings, rules=rules)
    other_seed = run(settings, rules=rules, seed=1)
    append(settings, tables.FEEDBACK, ratings(SHOP, BLUE, each=200))
    again = run(settings, rules=rules, pinned=first[0].run.versions)
    assert first[0].run.run_id == again[0].run.run_id != other_seed[0].run.run_id
    first, other_seed, again = (
        [each.model_dump(exclude={"run"}) for each in proposals] for proposals in (first, other_seed, again)
    )
    assert first == again != other_seed


def test_what_cannot_be_done_is_named(settings):
    with pytest.raises(TooLittleFeedbackError, match="there is no feedback"):
        run(settings)
    fill_lake(settings, SHOP, [*ratings(SHOP, RED, segment="bold"), event("B1", "sale", segment="shy")])
    with pytest.raises(NotFoundError, match="unknown segment 'nobody': there are bold, shy"):
        run(settings, "nobody")
    with pytest.raises(NotFoundError, match="unknown category 'Hat': there are Blouse"):
        run(settings, category="Hat")
    with pytest.raises(TooLittleFeedbackError, match="too little feedback"):
        run(settings, "shy")
    for window in ({"first_day": date(2020, 1, 1)}, {"last_day": date(2010, 1, 1)}, {"last_day": date.min}):
        with pytest.raises(TooLittleFeedbackError, match=r"is empty: .* from 2015-01-01 to 2015-02-09"):
            run(settings, **window)
    with pytest.raises(FashionDNAError, match="no version 99"):
        run(settings, pinned={"feedback": 99})


def test_a_catalogue_that_has_every_design_gets_no_repeats(settings):
    shop = blouses(192)
    fill_lake(settings, shop, ratings(shop, RED, each=5))
    with pytest.raises(FashionDNAError, match="no new design"):
        run(settings)


def test_the_demos_feedback_gives_way_to_a_shops_own(settings):
    made_up = ratings(SHOP, BLUE, each=200, seed=1)
    fill_lake(settings, SHOP, [row | {"event_id": f"simulated-{place}"} for place, row in enumerate(made_up)])
    assert share_with(run(settings)[:3], "Blue", "Wool") == 1
    append(settings, tables.FEEDBACK, ratings(SHOP, RED))
    tried = run(settings)
    assert share_with(tried[:3], "Blue", "Wool") == 1 and "simulated" in tried[0].run.notes[0]
    append(settings, tables.FEEDBACK, [event("outside the sample shop", "view")])
    assert share_with(run(settings)[:3], "Red", "Silk") == 1
