"""Keeping axes. Each definition is an object of its own, so two people cannot undo each other's.

A version's fit holds the directions. One that is missing there, as after a rollback, is learnt when it is needed.
"""

from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ValidationError

from consumers.axes.axis import Axis, Definition, Select, learn_axis
from infra.errors import FashionDNAError, NotFoundError, UnavailableError
from infra.stores.objects import MissingObjectError, Objects, digest
from pipeline.promotion.fitted import fit_key

DEFINITIONS = "axes"


class Fit(BaseModel):
    format: Literal[1] = 1
    axes: dict[str, Axis] = {}


class Axes:
    """One model version's."""

    def __init__(self, objects: Objects, version: str, select: Select) -> None:
        self._objects, self._fit_key, self._select = objects, fit_key("axes", version), select

    def definitions(self) -> list[Definition]:
        found = []
        for key, _ in self._objects.ages(DEFINITIONS):
            with suppress(MissingObjectError):  # removed since the listing
                found.append(Definition.model_validate_json(self._objects.get(key)))
        return sorted(found, key=lambda definition: definition.name)

    def learn(self, definition: Definition) -> Axis:
        """Replaces the axis of that name, but only once the new one is learnt."""
        axis = learn_axis(definition, self._select)
        self._objects.put(_key(definition.name), definition.model_dump_json().encode())
        self._keep(definition.name, axis)
        return axis

    def get(self, name: str) -> Axis:
        """Raises NotFoundError, or FashionDNAError where this version has too few examples."""
        definition = self._definition(name)
        axis = self._load().axes.get(definition.name)
        if not axis or any(getattr(axis, field) != value for field, value in definition):
            self._keep(definition.name, axis := learn_axis(definition, self._select))
        return axis

    def remove(self, name: str) -> None:
        self._definition(name)
        self._objects.delete(_key(name))
        self._keep(name, None)

    def fit(self) -> bytes:
        """An axis whose examples have all been withdrawn is left out, and holds up no promotion."""
        fit = Fit()
        for definition in self.definitions():
            try:
                fit.axes[definition.name] = learn_axis(definition, self._select)
            except UnavailableError:
                raise
            except FashionDNAError:
                continue
        return fit.model_dump_json().encode()

    def _definition(self, name: str) -> Definition:
        try:
            return Definition.model_validate_json(self._objects.get(_key(name)))
        except MissingObjectError:
            known = ", ".join(each.name for each in self.definitions())
            advice = f"there are: {known}" if known else "make one with `fashiondna axes learn`"
            raise NotFoundError(f"there is no axis {name!r}; {advice}") from None

    def _load(self) -> Fit:
        with suppress(MissingObjectError, ValidationError):
            return Fit.model_validate_json(self._objects.get(self._fit_key))
        return Fit()

    def _keep(self, name: str, axis: Axis | None) -> None:
        axes = {other: each for other, each in self._load().axes.items() if other != name}
        fit = Fit(axes=axes | ({name: axis} if axis else {}))
        self._objects.put(self._fit_key, fit.model_dump_json().encode())


def _key(name: str) -> str:
    return f"{DEFINITIONS}/{digest(name.encode(errors='replace'))}.json"
