"""Finding a model version by its name."""

from infra.errors import FashionDNAError
from infra.settings import Settings
from pipeline.model.folder import Model
from pipeline.model.starter import starter_model
from schemas.records import STARTER


def open_model(settings: Settings, version: str) -> Model:
    if version != STARTER:
        raise FashionDNAError(f"there is no model version {version!r}; the one model is {STARTER!r}")
    return starter_model(settings.cache)
