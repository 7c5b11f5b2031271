from pipeline.intake.failures import PhotoDelayedError
from pipeline.intake.schedule import GIVE_UP_SECONDS, LONGEST_PAUSE, Job, Schedule


def test_full_lanes_leave_room_for_a_new_host():
    schedule = Schedule(per_lane=2, in_all=3)
    for lane in ("hangs", "hangs too", "fine"):
        for number in range(5):
            schedule.add(Job(f"{lane} {number}", "", 0, lane), due=number)
    started = list(schedule.take_due(now=9))
    assert [job.origin for job in started] == ["hangs 0", "hangs 1", "hangs too 0", "fine 0"]
    schedule.finished(started[-1])
    assert [job.origin for job in schedule.take_due(now=9)] == ["fine 1"]


def test_a_job_that_is_moved_up_runs_once():
    schedule, job = Schedule(2, 2), Job("a", "", 0, "")
    schedule.add(job, due=100)
    assert (list(schedule.take_due(now=1)), schedule.next_due()) == ([], 100)
    schedule.add(job, due=0)
    assert list(schedule.take_due(now=200)) == [job]


def test_pauses_grow_with_the_outage_until_a_day_has_passed():
    job, failure = Job("a", "", 0, "", began=1000), PhotoDelayedError("down")
    pauses = [job.postpone(failure, 1000 + outage) - 1000 - outage for outage in (0, 40, 4000)]
    assert pauses == [1, 10, LONGEST_PAUSE]
    assert job.postpone(failure, 1001 + GIVE_UP_SECONDS) is None
