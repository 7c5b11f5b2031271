import numpy as np

from consumers.checks import neighbours
from consumers.checks.neighbours import Neighbours


def test_no_vector_is_lost_or_kept_too_long_when_the_cells_are_made_again(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 50)
    chance, index, truth = np.random.default_rng(0), Neighbours(), {}
    for _ in range(30):
        ids = [f"a{number}" for number in chance.choice(600, 50, replace=False)]
        vectors = chance.standard_normal((40, 128), np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        stale = [truth.pop(each) for each in ids if each in truth]
        index.put(ids[:40], vectors)
        index.remove(ids[40:])
        truth.update(zip(ids, vectors, strict=False))
        assert not any(index.nearest(np.array(stale, np.float32).reshape(-1, 128), 3, 0.9))
    assert len(index) == len(truth)
    assert index.nearest(np.stack(list(truth.values())), 3, 0.9) == [[each] for each in truth]
