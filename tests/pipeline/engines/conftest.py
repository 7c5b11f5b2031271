import pytest

from benchmarks.seeded import seeded_model
from pipeline.model.spec import Spec


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The starter's kind of backbone, with channel counts that are no powers of two, and random weights."""
    spec = Spec("convnext_tiny", depths=(1, 1, 1, 1), width=64, height=96)
    return seeded_model(spec, tmp_path_factory.mktemp("tiny"), calibrated=True)
