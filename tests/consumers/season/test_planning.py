from datetime import date

from consumers.season.planning import SCORE_COLUMNS, Outlook


def score(article_id, category, start, **more):
    return (
        dict.fromkeys(SCORE_COLUMNS) | {"article_id": article_id, "category": category, "start": start} | more
    )


def test_the_week_to_order_by_counts_back_over_a_new_year_with_53_weeks():
    (start,) = Outlook(date(2026, 10, 14), 8, 52).starts([score("a", "coat", 3)], {"a": "Parka"})
    assert (start.start_date, start.order_by_date) == (date(2027, 1, 18), date(2026, 11, 23))
    assert (start.order_by_week, start.overdue, start.title) == (48, False, "Parka")


def test_a_years_outlook_misses_no_week_and_repeats_none():
    for today in (date(2026, 10, 14), date(2027, 3, 1), date(2027, 1, 1)):
        starts = Outlook(today, 0, 52).starts((score(str(week), "coat", week) for week in range(1, 53)), {})
        assert sorted(each.start_week for each in starts) == list(range(1, 53))
        assert -7 < (starts[0].start_date - today).days < 7


def test_second_seasons_are_listed_and_far_ones_are_not():
    scores = [
        score("far", "coat", 40),
        score("twice", "gown", 36, second_start=14),
        score("loose", None, 12),
        *(score(each, "gown", 20) for each in "ab"),
    ]
    outlook = Outlook(date(2025, 3, 3), 6, 13)
    starts = outlook.starts(scores, {})
    assert [(each.article_id, each.season, each.overdue) for each in starts] == [
        *(("twice", "second", True), ("a", "main", False), ("b", "main", False), ("loose", "main", True))
    ]
    assert [(each.category, each.start_week, each.articles) for each in outlook.totals(scores)] == [
        *(("gown", 14, 1), ("gown", 20, 2), (None, 12, 1))
    ]
