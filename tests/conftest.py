from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Real catalogues that may not be shipped with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data sets beside the checkout")
    return folder
