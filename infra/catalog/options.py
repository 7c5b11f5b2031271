"""What a user can say about a catalogue on the command line."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from infra.tables.options import TableOptions


@dataclass(frozen=True, kw_only=True)
class CatalogOptions(TableOptions):
    """Also has `encoding`, `sheet`, `date_order` and `decimal`."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """An event's field, or an attribute's name, to the table's column."""
    images: str | Path | None = None
    """The folder or base URL of relative photo paths. The catalogue's folder where not given."""
    source: str | None = None
    """For events that have none."""
