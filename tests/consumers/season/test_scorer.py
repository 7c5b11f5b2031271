from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.season.quality import error
from benchmarks.season.scoring import embeddings_table, scores, subjects
from benchmarks.season.simulation import MONDAY, last_year, rows, simulate, true_curve
from consumers.season.fit import fit
from consumers.season.scorer import SeasonScorer
from consumers.season.timing import weeks_apart
from infra.errors import FashionDNAError

FLAT = np.full(52, 1 / 52)
KINDS = ["summer", "winter", "wedding", "basic"]
TRUTH = np.array([true_curve(kind, 0) for kind in KINDS])


def sales(units, ids=KINDS, kind="sale"):
    units = np.asarray(units).round().astype(np.int64)
    return rows(list(ids), kind, units, units > 0)


def four_articles(weeks=104, weekly=60, factor=1):
    return np.random.default_rng(0).poisson(weekly * 52 * TRUTH[:, np.arange(weeks) % 52] * factor)


def curves(found):
    return np.array([each.curve for each in found])


def looks_of(shop):
    return {each: (vector, {}) for each, vector in zip(shop.ids, shop.vectors, strict=True)}


def event(article_id, kind, when, quantity):
    row = {"article_id": [article_id], "occurred_at": [when.replace(tzinfo=UTC)], "quantity": [quantity]}
    return pl.DataFrame(row | {"kind": [kind]})


@pytest.fixture(scope="module")
def shop():
    return simulate(1, 160, stock_outs=0.3, growth=1.5)


@pytest.fixture(scope="module")
def fitted(shop):
    return fit(
        shop.feedback.filter(pl.col("article_id").is_in(shop.ids[:120])), embeddings_table(looks_of(shop))
    )


def test_a_wrapped_a_double_and_an_all_year_season_are_told_apart_without_any_photo():
    summer, winter, wedding, basic = scores(sales(four_articles()), {}, KINDS)
    assert [each.pattern for each in (summer, winter, wedding, basic)] == [
        *("one_peak", "one_peak", "two_peaks", "all_year")
    ]
    assert weeks_apart(np.array([summer.start, summer.peak, summer.end]), np.array([18, 27, 36])).max() <= 1
    assert weeks_apart(np.array([winter.start, winter.peak, winter.end]), np.array([44, 1, 10])).max() <= 1
    assert np.abs(np.sort([wedding.peak, wedding.second_peak]) - [18, 39]).max() <= 1
    assert (basic.start, basic.end, basic.second_peak) == (1, 52, None)
    for each in (summer, winter, wedding, basic):
        assert sum(each.curve) == pytest.approx(1) == sum(each.lifecycle)
        assert each.curve[each.peak - 1] == max(each.curve)


@pytest.mark.parametrize("weeks", [65, 104, 156])
def test_shop_wide_growth_is_not_taken_for_an_autumn_season(weeks):
    found = scores(sales(four_articles(weeks, factor=3 ** (np.arange(weeks) / 52))), {}, KINDS)
    assert found[3].pattern == "all_year"
    assert error(TRUTH, curves(found)) < 0.12


def test_a_single_year_that_only_ramps_up_has_no_season():
    units = np.random.default_rng(0).poisson(20 * 2.5 ** (np.arange(52) / 52), (4, 52))
    assert error(np.tile(FLAT, (4, 1)), curves(scores(sales(units), {}, KINDS))) < 0.1


def test_weeks_out_of_stock_are_not_taken_for_a_low_season():
    units, week = four_articles(), np.arange(104)
    out = np.tile((week % 52 >= 23) & (week % 52 < 31), (4, 1))
    stock = rows(KINDS, "stock", 9 * ~out, np.diff(out, prepend=False))
    known, unknown = (scores(pl.concat([sales(units * ~out), *more]), {}, KINDS) for more in ([stock], []))
    assert weeks_apart(np.array(known[0].peak), np.array(27)) <= 2
    assert known[3].pattern == "all_year"
    assert error(TRUTH, curves(known)) < 0.12 < 0.2 < error(TRUTH, curves(unknown))


def test_the_weeks_before_a_launch_are_unknown_rather_than_empty():
    late = np.where(np.arange(104) >= 84, 60, 0)
    *_, basic, launched = scores(sales([*four_articles(), late], [*KINDS, "new"]), {}, [*KINDS, "new"])
    assert sum(launched.curve[:30]) > 0.35
    assert launched.uncertainty > 3 * basic.uncertainty


def test_a_month_missing_from_the_records_leaves_no_dent():
    units = four_articles()[3:].repeat(30, 0)
    units[:, 60:66] = 0
    (found,) = scores(sales(units, map(str, range(30))), {}, ["0"])
    assert np.mean(found.curve[8:14]) > 0.9 / 52


def test_an_article_that_left_the_range_keeps_the_season_that_it_had():
    units = np.pad(four_articles(), ((0, 0), (0, 312)))
    units[3] = 60
    assert error(TRUTH[:3], curves(scores(sales(units), {}, KINDS[:3]))) < 0.12


def test_one_busy_week_of_the_whole_shop_stays_sharp():
    units = np.random.default_rng(0).poisson(np.where(np.arange(104) % 52 == 47, 30, 10), (40, 104))
    (found,) = scores(sales(units, map(str, range(40))), {}, ["0"])
    assert found.peak == 48
    assert found.curve[47] > 2 * found.curve[45]


@pytest.mark.parametrize(("scale", "kind"), [(10**6, "sale"), (1, "rating"), (1, "view"), (1, "send")])
def test_the_unit_and_the_kind_of_demand_do_not_matter(scale, kind):
    plain, other = (
        scores(each, {}, KINDS)
        for each in (sales(four_articles()), sales(scale * four_articles(), kind=kind))
    )
    assert error(curves(plain), curves(other)) < 0.03
    assert other[0].demand_kind == kind


def test_stray_dates_and_a_later_stock_count_do_not_move_the_curves():
    strays = [
        event("summer", "sale", datetime(1985, 1, 7), 1),
        event("basic", "sale", datetime(2026, 6, 1), 1),
        event("winter", "stock", datetime(2024, 9, 2), 5),
    ]
    assert error(TRUTH, curves(scores(pl.concat([sales(four_articles()), *strays]), {}, KINDS))) < 0.1


def test_unsold_articles_get_their_season_from_their_looks_and_honest_bands(shop, fitted):
    found = SeasonScorer().score(fitted, "v", subjects(shop.feedback.clear(), looks_of(shop), shop.ids[120:]))
    baseline = last_year(shop.units, np.arange(160) < 120)[120:]
    assert error(shop.curves[120:], curves(found)) < 0.5 * error(shop.curves[120:], baseline)
    low, high = (np.array([getattr(each, part) for each in found]) for part in ("curve_low", "curve_high"))
    assert 0.7 < ((low <= shop.curves[120:]) & (shop.curves[120:] <= high)).mean() < 0.95
    assert {each.basis for each in found} == {"looks"}


def test_an_articles_own_sales_sharpen_its_curve_with_no_refit(shop, fitted):
    before, after = (
        SeasonScorer().score(fitted, "v", subjects(feedback, looks_of(shop), shop.ids[120:]))
        for feedback in (shop.feedback.clear(), shop.feedback)
    )
    assert error(shop.curves[120:], curves(after)) < 0.7 * error(shop.curves[120:], curves(before))
    assert all(new.uncertainty < old.uncertainty for new, old in zip(after, before, strict=True))


def test_sales_overrule_a_photo_that_misleads(shop, fitted):
    looks = {"winter": (shop.vectors[shop.kinds.index("summer")], {})}
    (found,) = SeasonScorer().score(fitted, "v", subjects(sales(four_articles()), looks, ["winter"]))
    assert weeks_apart(np.array(found.peak), np.array(1)) <= 3


def test_one_seasonal_article_among_hundreds_of_basics_keeps_its_season():
    units = np.random.default_rng(0).poisson(6, (300, 104))
    units[0] = four_articles(weekly=6)[2]
    (found,) = scores(sales(units, map(str, range(300))), {}, ["0"])
    assert found.pattern == "two_peaks"
    assert error(TRUTH[2:3], curves([found])) < 0.3


def test_a_score_does_not_depend_on_the_others_in_its_batch(shop, fitted):
    batch = subjects(shop.feedback.filter(pl.col("article_id") != shop.ids[1]), looks_of(shop), shop.ids[:6])
    batch[2].embedding = None
    alone = [SeasonScorer().score(fitted, "v", [each])[0] for each in batch]
    assert SeasonScorer().score(fitted, "v", batch) == alone


def test_attributes_tell_the_season_where_photos_do_not(shop):
    noise = np.random.default_rng(0).normal(size=shop.vectors.shape).astype(np.float32) / 11
    looks = {each: (noise[row], {"Range": [shop.kinds[row]]}) for row, each in enumerate(shop.ids)}
    found = scores(shop.feedback.filter(pl.col("article_id").is_in(shop.ids[:120])), looks, shop.ids[120:])
    assert error(shop.curves[120:], curves(found)) < 0.27


def test_looks_that_tell_nothing_give_no_confident_season(shop):
    shuffled = dict(zip(shop.ids, np.random.default_rng(0).permutation(shop.vectors), strict=True))
    looks = {each: (vector, {}) for each, vector in shuffled.items()}
    found = scores(shop.feedback.filter(pl.col("article_id").is_in(shop.ids[:120])), looks, shop.ids[120:])
    assert min(each.uncertainty for each in found) > 0.2


def test_decay_after_a_launch_is_lifecycle_and_not_season():
    shop = simulate(2, 160, weekly_units=20, launched=1, half_life=8)
    found = scores(shop.feedback, looks_of(shop), shop.ids)
    assert error(shop.curves, curves(found)) < 0.3
    lifecycle = np.mean([each.lifecycle for each in found], 0)
    assert 1.6 < lifecycle[:8].sum() / lifecycle[8:16].sum() < 2.5


def test_a_range_launched_on_one_day_still_has_a_lifecycle_by_looks(shop):
    shapes = np.where(np.array(shop.kinds)[:, None] == "summer", 0.7 ** np.arange(12), 0.25)
    units = np.random.default_rng(0).poisson(100 * shapes)
    found = scores(sales(units[:120], shop.ids), looks_of(shop), shop.ids[120:])
    assert error(shapes[120:], np.array([each.lifecycle for each in found])) < 0.12
    assert min(each.uncertainty for each in found) > 0.12  # 40 weeks of the year have never been seen


@pytest.mark.parametrize("units", [[[1, 1]], [[1, 0, 0, 1]], [[10**9] * 3], [[1, 0], [0, 1]], [[5] * 60]])
def test_the_least_of_feedback_gives_whole_curves(units):
    (found,) = scores(sales(units, "ab"), {}, ["a"])
    assert np.isfinite([*found.curve, *found.curve_high, *found.lifecycle]).all()
    assert sum(found.curve) == pytest.approx(1) == sum(found.lifecycle)


@pytest.mark.parametrize("kind", ["sale", "stock", "return"])
def test_no_fit_is_made_without_two_weeks_of_demand(kind):
    later = MONDAY + timedelta(days=3 if kind == "sale" else 30)
    with pytest.raises(FashionDNAError, match="at least two weeks"):
        scores(pl.concat([event("a", kind, MONDAY, 3), event("a", kind, later, 3)]), {}, ["a"])


def test_a_damaged_fit_is_refused_by_name(fitted):
    with pytest.raises(FashionDNAError, match="season fit"):
        SeasonScorer().load(fitted.to_bytes()[:-100])
