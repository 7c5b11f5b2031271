from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from infra.errors import FashionDNAError
from infra.kafka.switch import FIRST
from pipeline.promotion import rules
from schemas.records import ModelRequest, ModelSwitch

requests = st.builds(ModelRequest, version=st.sampled_from(["starter", "a", "b"]))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(requests | st.sampled_from(["caught up", "erased"]), max_size=12))
def test_what_is_live_or_about_to_be_is_always_running(steps):
    switch = FIRST
    for step in steps:
        if step == "caught up":
            switch = rules.go_live(switch) if switch.promoting else switch
        elif step == "erased":
            switch = switch.model_copy(update={"retiring": []})
        else:
            with suppress(FashionDNAError):
                switch = rules.apply(switch, step)
        assert {switch.live, switch.promoting or switch.live} <= set(switch.running)
        assert not set(switch.running) & set(switch.retiring)


def test_a_rollback_during_a_promotion_calls_it_off():
    switch = ModelSwitch(live="b", previous="a", running=["a", "b", "c"], promoting="c")
    after = rules.apply(switch, ModelRequest(action="promote", version=rules.rollback_target(switch)))
    assert (after.live, after.promoting, rules.rollback_target(after)) == ("b", None, "a")
