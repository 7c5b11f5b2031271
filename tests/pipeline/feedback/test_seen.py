import numpy as np
import pytest

from pipeline.feedback import seen
from pipeline.feedback.seen import Seen


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(seen, "SHORTEST_RUN", 50)
    monkeypatch.setattr(seen, "LONGEST_RUN", 2000)


def test_no_fingerprint_is_lost_or_invented_over_merges_and_restarts(tmp_path):
    random = np.random.default_rng(0)
    log = [random.integers(0, 2**64, random.integers(1, 60), np.uint64) for _ in range(200)]
    known = Seen(tmp_path, 200)
    for offset, batch in enumerate(log):
        if offset % 37 == 0:
            known = Seen(tmp_path, 200)
            assert offset - known.stored_offset < 10
            for again in range(known.stored_offset, offset):
                known.add(log[again], again + 1)
        assert not known.has(batch).any()
        known.add(batch, offset + 1)
    assert known.has(np.concatenate(log)).all()
    lengths = [len(np.load(path)) for path in tmp_path.iterdir()]
    assert len(lengths) < 10
    assert max(lengths) <= 2000


def test_a_damaged_run_is_read_from_the_topic_again(tmp_path):
    Seen(tmp_path, 200).add(np.arange(100, dtype=np.uint64), 7)
    (run,) = tmp_path.iterdir()
    assert Seen(tmp_path, 200).stored_offset == 7
    run.write_bytes(run.read_bytes()[:300])
    assert Seen(tmp_path, 200).stored_offset == 0


def test_a_copy_that_is_ahead_of_a_restored_topic_is_not_believed(tmp_path):
    Seen(tmp_path, 0).add(np.arange(100, dtype=np.uint64), 7)
    assert not Seen(tmp_path, 6).has(np.arange(100, dtype=np.uint64)).any()
