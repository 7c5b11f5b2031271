from pipeline.intake.hosts import HOSTS_REMEMBERED, Hosts


def test_idle_hosts_are_forgotten_but_not_one_that_asked_us_to_wait():
    hosts = Hosts(most_requests=2)
    idle, throttling = hosts["idle"], hosts["throttling"]
    throttling.asked_to_wait("HTTP 429", 3600)
    assert len({hosts[number] for number in range(HOSTS_REMEMBERED)}) == HOSTS_REMEMBERED
    assert (hosts["idle"] is idle, hosts["throttling"] is throttling) == (False, True)
