import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from datetime import time as time_of_day
from pathlib import Path

from consumers.design import archive
from consumers.design.nights import LEASE, Nights, due_night
from infra.stores.objects import Objects
from tests.design_shop import blouses, fill_lake, likes, ratings, run

NIGHT = date(2026, 3, 2)


def test_the_last_night_stays_due_until_the_next_ones_hour():
    assert due_night(datetime(2026, 3, 2, 2), time_of_day(2)) == NIGHT
    assert due_night(datetime(2026, 3, 3, 1, 59), time_of_day(2)) == NIGHT


def test_one_of_many_replicas_gets_the_night_and_another_takes_over_when_it_dies(settings):
    def race():
        with ThreadPoolExecutor(8) as pool:
            return list(filter(None, pool.map(lambda _: Nights(Objects(settings)).claim(NIGHT), range(8))))

    (claim,) = race()
    assert not race()
    os.utime(Path(settings.store_location, claim), (time.time() - LEASE.total_seconds() - 1,) * 2)
    (claim,) = race()
    Nights(Objects(settings)).finish(NIGHT)
    os.utime(Path(settings.store_location, claim), (0, 0))
    assert not race()


def test_a_restart_makes_up_a_missed_night_but_a_first_start_has_missed_none(settings):
    nights = Nights(Objects(settings))
    nights.begin(NIGHT)
    assert not nights.claim(NIGHT)
    nights.begin(date(2026, 3, 5))
    assert nights.claim(date(2026, 3, 5))


def test_racing_writers_store_a_run_once(settings):
    shop = blouses()
    fill_lake(settings, shop, ratings(shop, likes("Red")))
    proposals = run(settings)
    assert archive.list_runs(settings) == []
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: archive.store(settings, proposals), range(4))) == [proposals] * 4
    assert len(archive.list_runs(settings)) == 1
