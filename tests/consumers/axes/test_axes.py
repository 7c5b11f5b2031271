"""On simulated vectors, in which the colour is one direction and the cut is another."""

import numpy as np
import pytest
from deltalake import write_deltalake
from sklearn.metrics import roc_auc_score

from benchmarks.checks.records import record_of
from consumers.axes.axis import Definition
from consumers.axes.direction import auc, held_out_auc, learn_direction
from consumers.axes.fit import refit
from consumers.axes.layout import lay_out
from consumers.axes.store import Axes, Fit
from infra.errors import FashionDNAError, NotFoundError
from infra.stores.lake import as_rows, open_table
from infra.stores.objects import Objects
from schemas import tables

BLUER = Definition(
    name="a/b ünd 'c'", start=[("colour", "Red")], end=[("colour", "Blue"), ("colour", "Navy")]
)


def shop(version, dimension):
    chance = np.random.default_rng(dimension)
    colours = [["Red"], ["Blue"], ["Navy"], ["Red", "Blue"], []] * 8
    vectors = chance.normal(0, 0.05, (len(colours), 128))
    vectors[:, dimension] += [len({"Blue", "Navy"} & {*each}) - ("Red" in each) for each in colours]
    return [
        record_of(
            f"a{n:02}",
            v / np.linalg.norm(v),
            model_version=version,
            source="s",
            attributes={"colour": own} if own else {},
        )
        for n, (v, own) in enumerate(zip(vectors, colours, strict=True))
    ]


def axes_of(settings, records):
    def select(conditions):
        wanted = {value for name, value in conditions if name == "colour"}
        chosen = [each for each in records if not wanted or wanted & {*each.attributes.get("colour", ())}]
        return [each.article_id for each in chosen], np.float32([each.embedding for each in chosen])

    return Axes(Objects(settings), records[0].model_version, select)


def test_the_cut_that_goes_with_a_colour_in_the_examples_is_not_mistaken_for_it():
    chance = np.random.default_rng(0)
    red, blue = chance.normal(0, 0.05, (2, 200, 128)).astype(np.float32)
    blue[:, 0] += 0.3
    red[:, 1] += chance.random(200) < 0.7
    blue[:, 1] += chance.random(200) < 0.3
    direction = learn_direction(red, blue)
    assert auc(direction.positions(red[red[:, 1] < 0.5]), direction.positions(blue[blue[:, 1] > 0.5])) > 0.95
    assert [direction.positions(side).mean() for side in (red, blue)] == pytest.approx([-1, 1], abs=1e-4)


def test_the_reported_auc_does_not_flatter_an_axis_learnt_from_noise():
    start, end = np.random.default_rng(0).standard_normal((2, 40, 128), np.float32)
    assert held_out_auc(start, end) < 0.65
    assert held_out_auc(start[:1].repeat(3, 0), start[:1].repeat(3, 0)) == 0.5
    lower, higher = start[:, 0].round(), end[:, 0].round() + 1
    assert auc(lower, higher) == pytest.approx(roc_auc_score([0] * 40 + [1] * 40, [*lower, *higher]))


def test_a_refit_from_the_lake_learns_the_same_axes_in_the_new_space_and_skips_what_it_cannot(settings):
    old, new = shop("old", 0), shop("new", 1)
    rest = Definition(name="red", end=[("colour", "Red")], where=[("source", "s")])
    gone = Definition(name="gone", end=[("colour", "Navy")])
    assert [axes_of(settings, old).learn(each).examples for each in (BLUER, rest, gone)] == [
        (8, 16),
        (24, 16),
        (32, 8),
    ]
    new = [each for each in new if each.attributes != {"colour": ["Navy"]}]
    for records in (old, new[:9], new[9:]):
        write_deltalake(
            open_table(settings, tables.EMBEDDINGS), as_rows(tables.EMBEDDINGS, records), mode="append"
        )
    axes = Fit.model_validate_json(refit(settings, "new")).axes
    assert axes == {name: axes_of(settings, new).get(name) for name in (BLUER.name, "red")}
    assert not Fit.model_validate_json(refit(settings, "empty")).axes
    assert np.argmax(axes[BLUER.name].direction.weights) == 1


def test_after_a_rollback_an_axis_follows_its_latest_definition(settings):
    old, new = axes_of(settings, shop("old", 0)), axes_of(settings, shop("new", 1))
    old.learn(BLUER)
    new.learn(BLUER.model_copy(update={"start": BLUER.end, "end": BLUER.start}))  # as the API gave it, edited
    assert np.argmin(old.get(BLUER.name).direction.weights) == 0
    new.remove(BLUER.name)
    with pytest.raises(NotFoundError, match="there is no axis"):
        old.get(BLUER.name)


def test_a_definition_without_examples_leaves_the_axis_of_that_name_alone(settings):
    axes = axes_of(settings, shop("v", 0))
    learnt = axes.learn(BLUER)
    with pytest.raises(FashionDNAError, match="colour=Red has 0 without colour=Red"):
        axes.learn(Definition(name=BLUER.name, start=BLUER.start, end=BLUER.start))
    assert axes.get(BLUER.name) == learnt


@pytest.mark.parametrize("count", [0, 1, 500])
def test_a_map_has_each_article_once_with_higher_ones_further_up(count):
    x, y = np.random.default_rng(0).standard_normal((2, count), np.float32)
    cells = lay_out(x, y, 6, 4).cells
    assert sorted(number for members in cells.values() for number in members) == list(range(count))
    for (column, row), members in cells.items():
        assert 0 <= column < 6 and 0 <= row < 4
        assert all(y[members].min() > y[others].max() for (_, lower), others in cells.items() if lower > row)
        assert all(
            x[members].max() < x[others].min() for (right, _), others in cells.items() if right > column
        )
