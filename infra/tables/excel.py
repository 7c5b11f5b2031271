"""A workbook as a table: which sheet, and how much may be unpacked."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from zipfile import ZipFile

from infra.errors import FashionDNAError
from infra.tables.options import TableOptions
from infra.tables.rows import Row, Table, column_key, find_header, rank, table_from
from infra.tables.workbook import Workbook
from schemas import limits

# Smaller workbooks are harmless however well they pack.
_SMALL_BYTES = 16 * 1024 * 1024


def read_excel(path: Path, known: Collection[str], options: TableOptions) -> Table:
    """Reads the sheet that has the most known column names."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        with _explained(path):
            _refuse_a_bomb(path)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of parts that it skips
                book = Workbook(file)
            names = _sheets(path, book, options.sheet)
            matches = {name: find_header(book.rows(name), known) for name in names}
            best = max(map(rank, matches.values()), default=(0, 0))
            if best == (0, 0):
                raise FashionDNAError(f"{path} is empty")
            name, *others = (name for name, match in matches.items() if rank(match) == best)
            if others:
                raise FashionDNAError(
                    f"{path} has several sheets alike ({', '.join([name, *others])}); choose one with --sheet"
                )
            table = table_from(book.rows(name), matches[name].line)
        return Table(table.header, _rows(path, table, stack.pop_all()), name)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (FashionDNAError, MemoryError):
        raise
    except Exception as error:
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
        return [name for name, sheet in book.sheets.items() if sheet.visible]
    if chosen in book.sheets:
        return [chosen]
    if alike := [name for name in book.sheets if column_key(name) == column_key(chosen)]:
        return alike
    raise FashionDNAError(f"--sheet {chosen}: {path} has only {', '.join(book.sheets)}")


def _rows(path: Path, table: Table, resources: ExitStack) -> Iterator[Row]:
    """No cell of a sheet can have slipped out of its column, so one past the header is only a note."""
    with resources, _explained(path):
        for row in table.rows:
            yield Row(row.line, row.cells[: len(table.header)]) if row.problem else row
