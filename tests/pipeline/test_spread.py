import numpy as np
import pytest
from prometheus_client import REGISTRY

from pipeline.spread import LATEST, Spread


def test_the_spread_falls_to_zero_when_every_embedding_is_the_same():
    spread, vectors = Spread("collapsing"), list(np.eye(128, dtype=np.float32))
    for latest, expected in ((vectors, 127 / 128), ([vectors[0]] * LATEST, 0)):
        spread.observe(latest)
        measured = REGISTRY.get_sample_value("fashiondna_embedding_spread", {"version": "collapsing"})
        assert measured == pytest.approx(expected)
    spread.close()
    assert REGISTRY.get_sample_value("fashiondna_embedding_spread", {"version": "collapsing"}) is None
    Spread("never observed").close()
