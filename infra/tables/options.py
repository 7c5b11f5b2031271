"""What only the owner of a file can know about it."""

from dataclasses import dataclass
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    encoding: str | None = None
    """Of a text file. UTF-8 where not given."""
    sheet: str | None = None
    """Of a workbook. Needed where several sheets look alike."""
    date_order: DateOrder | None = None
    """Settles dates such as 01/02/2026."""
    decimal: DecimalMark | None = None
    """Settles numbers such as 1.234."""
