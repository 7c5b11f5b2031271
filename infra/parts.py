"""How a service names what it runs, without importing it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    """`builder` makes a Stage or a Task from a Context and, where `per_version`, a model version."""

    builder: str  # module:name
    per_version: bool = False
