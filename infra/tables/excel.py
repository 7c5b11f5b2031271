"""Excel workbooks."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import Workbook, load_workbook

from infra.errors import FashionDNAError
from infra.tables.options import TableOptions
from infra.tables.rows import Cell, Row, Table, column_key, find_header, rank, table_from
from infra.tables.typed import cell_of
from schemas import limits

# Smaller workbooks are harmless however well they pack.
_SMALL_BYTES = 16 * 1024 * 1024
_LAST_ROW = 1_048_576


def read_excel(path: Path, known: Collection[str], options: TableOptions) -> Table:
    """Reads the sheet that has the most known column names."""
    with ExitStack() as stack, _explained(path):
        _refuse_a_bomb(path)
        file = stack.enter_context(path.open("rb"))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # They concern formatting.
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        matches = {name: find_header(_rows(book[name]), known) for name in _sheets(path, book, options.sheet)}
        best = max(map(rank, matches.values()))
        if best == (0, 0):
            raise FashionDNAError(f"{path} is empty")
        name, *others = (name for name, match in matches.items() if rank(match) == best)
        if others:
            raise FashionDNAError(
                f"{path} has several sheets alike ({', '.join([name, *others])}); choose one with --sheet"
            )
        table = table_from(_rows_until_closed(path, book[name], stack.pop_all()), matches[name].line)
        return replace(table, sheet=name)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (FashionDNAError, MemoryError):
        raise
    except Exception as error:  # Damage surfaces as zip, XML, key and value errors.
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise FashionDNAError(f"{path} is not a readable .xlsx workbook: {cause}") from error


def _refuse_a_bomb(path: Path) -> None:
    with ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    in_proportion = max(_SMALL_BYTES, path.stat().st_size * limits.WORKBOOK_COMPRESSION_RATIO)
    limit = min(in_proportion, limits.WORKBOOK_UNPACKED_BYTES)
    if unpacked > limit:
        raise FashionDNAError(
            f"{path} unpacks to {unpacked} bytes, over the limit of {limit}; save it as CSV"
        )


def _sheets(path: Path, book: Workbook, chosen: str | None) -> list[str]:
    if chosen is None:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    names = [sheet.title for sheet in book.worksheets]
    if chosen in names:
        return [chosen]
    if alike := [name for name in names if column_key(name) == column_key(chosen)]:
        return alike
    raise FashionDNAError(f"--sheet {chosen}: {path} has only {', '.join(names)}")


def _rows_until_closed(path: Path, sheet: Any, resources: ExitStack) -> Iterator[Row]:
    with resources, _explained(path):
        yield from _rows(sheet)


def _rows(sheet: Any) -> Iterator[Row]:
    # Some programs state too small a size, and the rows past it would be lost.
    sheet.reset_dimensions()
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if line > _LAST_ROW:
            raise ValueError(f"it has more than Excel's {_LAST_ROW} rows")
        yield Row(line, [_as_shown(cell) for cell in cells])


def _as_shown(cell: Any) -> Cell:
    """A format such as 0000000000000 is how people keep an EAN's leading zeros."""
    value = cell_of(cell.value)
    if cell.data_type == "n" and isinstance(value, str) and value and not cell.number_format.strip("0"):
        return value.zfill(len(cell.number_format))
    return value
