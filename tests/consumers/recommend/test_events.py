import numpy as np
from deltalake import write_deltalake

from consumers.recommend.baskets import baskets_of
from consumers.recommend.events import NOTHING
from consumers.recommend.examples import Examples, example_weights
from consumers.recommend.feedback import Feedback
from consumers.recommend.histories import histories_before
from consumers.recommend.popularity import popularity
from infra.stores.lake import open_table
from schemas import tables
from schemas.sample import SIMULATED
from tests.consumers.recommend.support import events_of, feedback, loyal_shoppers


def most_popular(events):
    return [events.article_ids[number] for number in popularity(events).best_first]


def test_popular_now_is_the_latest_feedback_however_old_that_is():
    rows = [(day, None, "old") for day in range(100)] + [(day, None, "new") for day in range(100, 130)]
    assert most_popular(events_of(*rows)) == ["new", "old"]


def test_one_event_years_later_does_not_wipe_out_popularity():
    events = events_of((0, None, "liked", "sale", 5), (3000, "c", "stray"), (3000, None, "liked", "stock", 9))
    assert most_popular(events) == ["liked", "stray"]


def test_a_history_has_only_the_customers_own_earlier_events_even_if_they_came_late():
    events = events_of((1, "c", "a"), (2, "other", "x"), (4, "c", "target"), (5, "c", "later"))
    events = events.extended(feedback((3, "c", "b"), (3, None, "y")))
    past = histories_before(events, np.flatnonzero(events["article"] == events.articles["target"]))
    assert [events.article_ids[each] for each in past.article[past.action != NOTHING]] == ["b", "a"]


def test_the_order_of_arrival_changes_nothing_and_ids_do_not_order_a_day():
    rows = [(customer % 3, f"C{customer}", article) for customer in range(400) for article in "ab"]
    events, backwards = events_of(*rows), events_of(*reversed(rows))
    assert (events.article_ids, events.customers) == (backwards.article_ids, backwards.customers)
    np.testing.assert_array_equal(events.rows, backwards.rows)
    assert 0.4 < events["article"][events.earlier == 0].mean() < 0.6


def test_no_example_is_given_away_by_an_earlier_event_of_the_same_article():
    rows = [(0, "c", "first"), (1, "c", "a", "send"), (2, "c", "a"), (3, "c", "b"), (4, "c", "b", "return")]
    np.testing.assert_allclose(example_weights(events_of(*rows)), [0, 1, 0, 0.3, 0])


def test_rivals_are_never_articles_that_were_not_on_sale_yet():
    events = events_of(*loyal_shoppers(40), *[(201, f"C{number}", "late") for number in range(30)])
    batch = Examples(events, 0).batch(range(9), 1, (20, 8, 200))
    assert events.articles["late"] not in batch.rivals


def test_a_basket_is_one_customers_day_without_what_came_back():
    rows = [
        (0, "c", "a"),
        (0.5, "c", "b"),
        (0.5, "c", "back"),
        (9, "c", "back", "return"),
        (20, "c", "alone"),
    ]
    events = events_of(*rows, (0, "d", "x"), (0, None, "y"), (0, None, "z"))
    (basket,) = baskets_of(events).toarray()
    assert {events.article_ids[each] for each in np.flatnonzero(basket)} == {"a", "b"}


def test_the_table_is_followed_through_appends_compaction_and_deletes(settings):
    table, followed = open_table(settings, tables.FEEDBACK), Feedback(settings)
    followed.update()
    for rows in ([(0, "c", "a"), (5, None, "a", "stock", 0)], [(1, "d", "a"), (4, None, "a", "stock", 7)]):
        write_deltalake(table, feedback(*rows), mode="append")
        followed.update()
    write_deltalake(table, feedback((30_000, None, "a", "stock", 3)), mode="append")
    table.optimize.compact()
    followed.update()
    assert len(followed.demand.events) == 2
    assert followed.stock.is_out("a"), "neither an older level nor a planned one holds"
    table.delete("customer_id = 'c'")
    followed.update()
    assert list(followed.demand.events.customers) == ["d"]


def test_the_demos_events_give_way_to_a_shops_own(settings):
    table, followed = open_table(settings, tables.FEEDBACK), Feedback(settings)
    made_up = feedback((9, "demo", "sample")).set_column(0, "event_id", [[f"{SIMULATED}1"]])
    customers = []
    for rows in (made_up, feedback((0, "visitor", "sample")), feedback((0, "real", "own"))):
        write_deltalake(table, rows, mode="append")
        followed.update()
        customers.append(set(followed.demand.events.customers))
    assert customers == [{"demo"}, {"demo", "visitor"}, {"visitor", "real"}]
