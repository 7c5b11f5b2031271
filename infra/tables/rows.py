"""A table's header and rows, whatever file they came from."""

import csv
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from typing import NamedTuple

from infra.attributes import folded

# A spreadsheet's numbers stay numbers, since their text could be misread as thousands.
Cell = str | float
# Between the values of a cell that holds several.
LIST_SEPARATOR = "|"
# How far down a title or export details may push the header.
HEADER_ROWS = 30


class Row(NamedTuple):
    line: int
    cells: list[Cell]
    problem: str | None = None
    """Why the cells cannot be trusted to be in their columns."""

    def as_text(self) -> str:
        text = StringIO()
        csv.writer(text).writerow(self.cells)
        return text.getvalue().removesuffix("\r\n")


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: Iterator[Row]
    """Each has one cell a column, unless it has a problem. Read once."""
    sheet: str = ""


def column_key(name: Cell) -> str:
    """As an attribute's name is folded, once full-width letters and loose accents are plain again."""
    return folded(unicodedata.normalize("NFKC", str(name)).casefold())


def text_of(cell: Cell) -> str:
    """On one line, with single plain spaces and composed accents."""
    text = " ".join(str(cell).replace("\0", "").split())
    return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\u200b", ""))


class HeaderMatch(NamedTuple):
    known: int
    """How many of the names that the caller knows are in the row."""
    width: int
    line: int


def find_header(rows: Iterable[Row], known: Collection[str]) -> HeaderMatch:
    """The first row with the most known names. Where no row has one, the first of the widest."""
    keyed = ((row.line, set(map(column_key, row.cells)) - {""}) for row in islice(rows, HEADER_ROWS))
    matches = (HeaderMatch(sum(key in known for key in keys), len(keys), line) for line, keys in keyed)
    return max(matches, key=rank, default=HeaderMatch(0, 0, 0))


def rank(match: HeaderMatch) -> tuple[int, int]:
    return match.known, 0 if match.known else match.width


def table_from(rows: Iterator[Row], header_line: int) -> Table:
    header = next((row.cells for row in rows if row.line == header_line), [])
    return Table([text_of(name) for name in header], _body(rows, header))


def _body(rows: Iterator[Row], header: list[Cell]) -> Iterator[Row]:
    width = len(header)
    for row in rows:
        # Exports joined end to end repeat their header.
        if row.cells == header or _is_blank(row.cells):
            continue
        if len(row.cells) == width or row.problem:
            yield row
        elif _is_blank(row.cells[width:]):
            yield Row(row.line, (row.cells + [""] * width)[:width])
        else:
            yield row._replace(
                problem=f"the row has {len(row.cells)} cells and the header has {width}; "
                "put quotes around a value that contains the separator"
            )


def _is_blank(cells: list[Cell]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)
