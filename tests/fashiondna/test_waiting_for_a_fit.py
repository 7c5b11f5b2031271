from itertools import count
from types import SimpleNamespace

from consumers.size.scorer import SizeScorer
from fashiondna import scoring


def test_a_command_does_not_wait_for_ever_for_a_fit_that_a_promotion_has_replaced(monkeypatch):
    versions, written = iter(["old", "new"]), count()
    busy = SimpleNamespace(
        settings=None,
        name=str,
        end_offsets=lambda topic: {0: next(written)},
        committed=lambda *_: [SimpleNamespace(metadata="new")],
    )
    monkeypatch.setattr(scoring, "read_switch", lambda _: SimpleNamespace(live=next(versions)))
    monkeypatch.setattr(scoring, "load_fit", lambda _, __, version: SimpleNamespace(stamp=version))
    assert scoring._wait_for_fit(busy, SizeScorer()) == "new"
