"""Things fitted on embeddings, such as a scorer or a direction. Each belongs to one model version.

A consumer saves its fit here, loads it by the version of the vectors in hand, and names a function that
fits it in `fashiondna.services.REFITS`. Promotion calls that before the new version goes live.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial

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
        self._alike_mark = f"fitted/{name}.alike"  # the stamps of a fit and of the one it was carried over to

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

    def is_behind(self, version: str, live: str) -> bool:
        """A fit that a promotion made from this version's does not outdate it, so a rollback fits nothing."""
        own, other = (self._objects.age(fit_key(self._name, each)) for each in (version, live))
        if other is None or own is None:
            return other is not None
        with suppress(MissingObjectError):
            if self._objects.get(self._alike_mark) == self._stamps(version, live):
                return False
        return own > other

    def carry_over(self, live: str, version: str, make: Callable[[], bytes]) -> None:
        source = self.stamp(live)  # first, since someone may fit again meanwhile
        self.save(version, make(), self.is_simulated())
        if self.stamp(live) == source:
            self._objects.put(self._alike_mark, self._stamps(version, live))

    def _stamps(self, *versions: str) -> bytes:
        return "\n".join(f"{version} {self.stamp(version)}" for version in sorted(versions)).encode()


def delete_fits(settings: Settings, version: str) -> None:
    """They may rest on collections that go with the version. A later promotion fits again."""
    objects = Objects(settings)
    for key, _ in list(objects.ages("fitted")):
        if key.split("/")[2:] == [version]:
            objects.delete(key)


def refit_all(settings: Settings, refits: Mapping[str, Refit], version: str, live: str) -> None:
    """Fits for `version` whatever the live one has, unless that has been done since.

    What the demo fitted stays behind once there is real feedback, which may not yet be enough to fit on.
    """
    from pipeline.scoring.simulated import has_real_feedback  # the promoter is otherwise a small process

    is_own_shop = cache(lambda: has_real_feedback(settings))
    for name, refit in refits.items():
        fitted = Fitted(settings, name)
        if fitted.is_behind(version, live) and not (fitted.is_simulated() and is_own_shop()):
            log.info("refitting", name=name, version=version)
            fitted.carry_over(live, version, partial(refit, settings, version))
