"""The model that works before anyone has trained one."""

from pathlib import Path

from pipeline.model.cache import build_once, run_in_child
from pipeline.model.folder import Model

STARTER_VERSION = "starter"
# Shops store the starter's vectors. A model with another fingerprint needs another version name.
STARTER_FINGERPRINT = "9bf1d10be74d60c7"


def starter_model(cache: Path) -> Model:
    """Downloads the backbone and builds the folder on first use. Instant and offline from then on."""

    def build(folder: Path) -> None:
        run_in_child("build the starter model", "pipeline.model.starter_build", folder)

    return Model.open(build_once(cache / "models" / f"{STARTER_VERSION}-{STARTER_FINGERPRINT}", build))
