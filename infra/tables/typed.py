"""The values of workbooks and Parquet files, as cells."""

import math
from datetime import date
from decimal import Decimal

from infra.tables.rows import LIST_SEPARATOR, Cell


def cell_of(value: object) -> Cell:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() | Decimal():
            if not math.isfinite(value):
                return "" if math.isnan(value) else str(value)
            # Past 15 digits a float has lost some, which its exponent notation gives away.
            return str(int(value)) if value == int(value) and abs(int(value)) < 10**15 else float(value)
        case date():
            return value.isoformat()
        case bytes():
            return value.decode(errors="replace")
        case list() | tuple():
            return LIST_SEPARATOR.join(str(cell_of(item)) for item in value)
        case _:
            return str(value)
