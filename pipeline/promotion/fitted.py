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
        self._simulated_mark = f"fitted/{name}.simulated"

    def save(self, version: str, fit: bytes, simulated: bool = False) -> None:
        """`simulated` says that it was fitted on the demo's feedback."""
        # The mark comes first, since a scorer looks at it when the fit changes.
        if simulated:
            self._objects.put(self._simulated_mark, b"simulated")
        else:
            self._objects.delete(self._simulated_mark)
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

    def is_simulated(self) -> bool:
        return self._objects.age(self._simulated_mark) is not None

    def is_older(self, version: str, than: str) -> bool:
        own, other = (self._objects.age(fit_key(self._name, each)) for each in (version, than))
        return other is not None and (own is None or own > other)


def refit_all(settings: Settings, refits: Mapping[str, Refit], version: str, live: str) -> None:
    """Fits for `version` whatever the live one has, unless that has been done since.

    What the demo fitted stays behind once there is real feedback, which may not yet be enough to fit on.
    """
    from pipeline.scoring.simulated import has_real_feedback  # the promoter is otherwise a small process

    for name, refit in refits.items():
        fitted = Fitted(settings, name)
        simulated = fitted.is_simulated()
        if fitted.is_older(version, than=live) and not (simulated and has_real_feedback(settings)):
            log.info("refitting", name=name, version=version)
            fitted.save(version, refit(settings, version), simulated)
