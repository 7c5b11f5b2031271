from producers.window import LARGEST_UNPROVEN, SMALLEST, Window


def test_all_hosts_share_one_window_until_one_stalls():
    window = Window()
    window.published("hangs", 20, now=0)
    window.published("answers", 20, now=0)
    window.left_intake("answers", 5, now=1)
    assert window.room(now=1) == SMALLEST - 40
    assert (window.is_stalled("hangs", now=2), window.is_stalled("answers", now=2)) == (True, False)
    assert window.room(now=2) == SMALLEST - 20


def test_only_work_that_the_network_did_opens_the_window_wide():
    for outcome, room in (("dead", SMALLEST), ("unchanged", LARGEST_UNPROVEN), ("embedded", 5000)):
        window = Window()
        window.published("", 5000, now=0)
        window.left_intake("", 5000, now=0)
        window.finished(5000, outcome, now=0)
        assert (window.room(now=1), window.room(now=9)) == (room, SMALLEST)
