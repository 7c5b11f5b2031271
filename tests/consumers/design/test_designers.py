import pytest

from consumers.design.designers import Designers, Judged
from consumers.design.genes import read_gene
from consumers.design.rules import Rules
from fashiondna.commands.design_options import RuleOptions
from infra.errors import FashionDNAError
from infra.settings import Settings
from tests.design_shop import blouses, fill_lake, likes, ratings, run, share_with

SLEEVES = [("Puff", "Short"), ("Puff", "Elbow"), ("Bishop", "Long"), ("Raglan", "Long"), ("Raglan", "Short")]
SHOP = {
    name: design | dict(zip(("sleeve_type", "Sleeve Length"), SLEEVES[number % 5], strict=True), sku=name)
    for number, (name, design) in enumerate(blouses(category="Blouse").items())
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("designers"))
    fill_lake(settings, SHOP, ratings(SHOP, likes("Red", "Puff", "Long")))
    return settings


@pytest.fixture(scope="module")
def unsteered(lake):
    return run(lake)


def judging(proposal, verdict, segment=None, **details):
    facts = {"proposed": proposal.attributes, "category": "Blouse", "generation": 1, "run_id": "R"}
    return Designers(
        judged={proposal.proposal_id: Judged(verdict=verdict, segment=segment, **facts, **details)}
    )


def sleeves(proposals):
    return {(*each.attributes["sleeve_type"], *each.attributes["Sleeve Length"]) for each in proposals}


def test_linked_genes_are_never_split_although_that_would_score_best(lake, unsteered):
    assert sleeves(unsteered) <= set(SLEEVES)
    assert sleeves(run(lake, rules={"crossover": "uniform", "mutation": "uniform"})) <= set(SLEEVES)
    assert all("sku" not in each.attributes for each in unsteered)


def test_locks_and_forbidden_combinations_hold_against_the_model(lake):
    locks = [{"attributes": {"sleeve length": "long", "Fabric": "Hemp"}}]
    proposals = run(
        lake, rules={"locks": locks, "forbidden": [{"attributes": {"colour": "red", "Category": "blouse"}}]}
    )
    assert (
        len(proposals) == 10
        and share_with(proposals, "Long", "Hemp") == 1
        and share_with(proposals, "Red") == 0
    )
    assert sleeves(proposals) <= set(SLEEVES)


def test_a_rule_for_another_category_or_a_mistyped_gene_changes_nothing(lake, unsteered):
    rules = {
        "locks": [{"attributes": {"Color": "Blue"}, "category": "Skirt"}, {"attributes": {"colr": "Blue"}}]
    }
    proposals = run(lake, rules=rules)
    assert [each.attributes for each in proposals] == [each.attributes for each in unsteered]
    assert "'colr'" in proposals[0].run.notes[0]


def test_struck_parents_never_breed_and_chosen_ones_always_do(lake, unsteered):
    struck = {parent for each in unsteered for parent in each.parents}
    proposals = run(lake, designers=Designers(marks=dict.fromkeys(struck, "struck")))
    assert not struck & {parent for each in proposals for parent in each.parents}
    for chosen in (["B7"], ["B7", "B8"]):
        proposals = run(lake, designers=Designers(marks=dict.fromkeys(chosen, "chosen")))
        assert all(set(chosen) <= set(each.parents) for each in proposals)


def test_a_rejected_design_stays_away_with_what_was_blamed(lake, unsteered):
    best = unsteered[0]
    proposals = run(lake, designers=judging(best, "rejected", blamed=["pattern"]))
    assert share_with(proposals, *best.attributes["pattern"]) == 0
    assert run(lake, designers=judging(best, "rejected", "others"))[0].attributes == best.attributes


def test_a_verdict_outlasts_a_change_in_the_catalogues_spelling(lake, unsteered):
    best = unsteered[0]
    shouted = {name.upper(): values for name, values in best.attributes.items()}
    facts = {"category": "BLOUSE", "segment": None, "generation": 1, "run_id": "R"}
    judged = Judged(verdict="rejected", proposed=shouted, blamed=["PATTERN"], **facts)
    proposals = run(lake, designers=Designers(judged={best.proposal_id: judged}))
    assert share_with(proposals, *best.attributes["pattern"]) == 0


def test_an_edited_design_breeds_and_passes_on_its_new_allele(lake, unsteered):
    designers = judging(unsteered[0], "edited", changes={"pattern": ["Paisley"]})
    proposals = run(lake, designers=designers)
    assert share_with(proposals, "Paisley") > 0.5
    assert {each.generation for each in proposals if unsteered[0].proposal_id in each.parents} == {2}
    assert designers.judged[unsteered[0].proposal_id].attributes not in [
        each.attributes for each in proposals
    ]


def test_tags_fill_gaps_and_corrections_beat_both(settings):
    shop = {
        name: {key: value for key, value in design.items() if key != "fabric"}
        for name, design in SHOP.items()
    }
    tags = {
        name: [
            {"name": "fabric", "value": design["fabric"], "confidence": 0.9},
            {"name": "colour", "value": "Pink", "confidence": 0.9},
            {"name": "fit", "value": "Loose", "confidence": 0.2},
        ]
        for name, design in SHOP.items()
    }
    fill_lake(settings, shop, ratings(SHOP, likes("Red", "Silk")), tags)
    corrections = {(name, "color"): ["Coral"] for name in SHOP if SHOP[name]["Color"] == "Red"}
    best = run(settings, designers=Designers(corrections=corrections))[0].attributes
    assert (best["Color"], best["fabric"]) == (["Coral"], ["Silk"]) and not {"colour", "fit"} & best.keys()


def test_a_number_past_the_largest_is_not_taken_for_a_missing_one():
    gene, _ = read_gene("length", [(f"{number} cm",) for number in range(50, 60)], 9)
    assert gene.having("59 cm").sum() == 1 and not gene.having("99 cm").any()


def test_forbidding_two_values_at_once_does_not_drop_one():
    with pytest.raises(FashionDNAError, match="its own --forbid"):
        RuleOptions(forbid=["colour=Red,colour=Blue"]).added_to(Rules())


def test_weights_of_nothing_are_refused():
    with pytest.raises(ValueError, match="above 0"):
        Rules(weights=dict.fromkeys(["style", "fit", "size", "price"], 0))
