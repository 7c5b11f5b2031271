"""Things fitted on embeddings, such as a scorer or a direction. Each belongs to one model version.

A consumer saves its fit here, loads it by the version of the vectors in hand, and names a function that
fits it in `fashiondna.services.REFITS`. Promotion calls that before the new version goes live.
"""

from collections.abc import Callable, Mapping

import structlog

from infra.settings import Settings
from infra.stores.objects import MissingObjectError, Objects

Refit = Callable[[Settings, str], bytes]

log = structlog.get_logger()


def fit_key(name: str, version: str) -> str:
    return f"fitted/{name}/{version}"


class Fitted:
    def __init__(self, settings: Settings, name: str) -> None:
        self._objects, self._name = Objects(settings), name

    def save(self, version: str, fit: bytes) -> None:
        self._objects.put(fit_key(self._name, version), fit)

    def load(self, version: str) -> bytes | None:
        """Never another version's fit."""
        try:
            return self._objects.get(fit_key(self._name, version))
        except MissingObjectError:
            return None

    def stamp(self, version: str) -> str | None:
        """Changes with every fit. None where there is none."""
        try:
            return self._objects.stamp(fit_key(self._name, version))
        except MissingObjectError:
            return None

    def is_older(self, version: str, than: str) -> bool:
        own, other = (self._objects.age(fit_key(self._name, each)) for each in (version, than))
        return other is not None and (own is None or own > other)


def refit_all(settings: Settings, refits: Mapping[str, Refit], version: str, live: str) -> None:
    """Fits for `version` whatever the live one has, unless that has been done since."""
    for name, refit in refits.items():
        fitted = Fitted(settings, name)
        if fitted.is_older(version, than=live):
            log.info("refitting", name=name, version=version)
            fitted.save(version, refit(settings, version))
