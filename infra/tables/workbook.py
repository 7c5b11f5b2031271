"""A workbook's cells, streamed.

openpyxl finds the parts and knows the formats, but takes four times as long over the cells. calamine is
faster still, but has no number formats, and allocates a sheet's whole rectangle for one stray cell.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from string import digits
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, iterparse

from defusedxml.ElementTree import iterparse as defused_iterparse
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from infra.tables.rows import Cell, Row
from infra.tables.typed import cell_of

LAST_ROW = 1_048_576

_NS = f"{{{SHEET_MAIN_NS}}}"
_VALUE, _INLINE, _TEXT, _RUN = (_NS + name for name in ("v", "is", "t", "r"))
# A control character or an underscore. Other matches, as in photo_x1200_.jpg, are the text itself.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")


class Sheet(NamedTuple):
    part: str
    visible: bool


class Workbook:
    """Damage surfaces as zip, XML, key and value errors, also from `rows`."""

    def __init__(self, file: IO[bytes]) -> None:
        reader = ExcelReader(file, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        self._archive, self._epoch = reader.archive, reader.wb.epoch
        self.sheets = {
            sheet.name: Sheet(link.target, sheet.state == "visible")
            for sheet, link in reader.parser.find_sheets()
            if link.Type.endswith("/worksheet") and link.target in reader.valid_files
        }
        shared = reader.package.find(SHARED_STRINGS)  # type: ignore[no-untyped-call]
        self._strings = list(map(_text, self._elements(shared.PartName[1:], "si"))) if shared else []
        self._formats = self._number_formats() if ARC_STYLE in reader.valid_files else {}

    def rows(self, sheet: str) -> Iterator[Row]:
        """Each ends with its last value."""
        line = 0
        for count, row in enumerate(self._elements(self.sheets[sheet].part, "row"), 1):
            if count > LAST_ROW:
                raise ValueError(f"it has more than Excel's {LAST_ROW} rows")
            line, column, cells = int(float(row.get("r", line + 1))), 0, {}
            for element in row:
                place = element.get("r")
                column = column_index_from_string(place.rstrip(digits)) if place else column + 1
                if len(element):
                    cells[column] = self._cell(element)
            yield Row(line, [cells.get(column, "") for column in range(1, max(cells, default=0) + 1)])

    def _cell(self, element: Element) -> Cell:
        kind, value = element.get("t", "n"), element.findtext(_VALUE)
        if kind == "inlineStr":
            return "".join(map(_text, element.findall(_INLINE)))
        if not value:
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "n":
            return _as_shown(value, self._formats.get(element.get("s", "0"), "General"), self._epoch)
        return cell_of(value in ("1", "true")) if kind == "b" else value

    def _number_formats(self) -> dict[str, str]:
        """By the number of the cell's style."""
        codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
        for own in self._elements(ARC_STYLE, "numFmts"):
            codes |= {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in own}
        return {
            str(number): codes.get(style.get("numFmtId", "0"), "General")
            for styles in self._elements(ARC_STYLE, "cellXfs")
            for number, style in enumerate(styles)
        }

    def _elements(self, part: str, name: str) -> Iterator[Element]:
        """Each is emptied when the next is asked for."""
        with self._archive.open(part) as file:
            # The slow parser refuses entities, which can only be declared before the first element.
            next(defused_iterparse(file, ["start"]))
            file.seek(0)
            tag = _NS + name
            for _, element in iterparse(file):
                if element.tag == tag:
                    yield element
                    element.clear()


def _text(string: Element) -> str:
    """Its plain or formatted runs, without the phonetic hints beside them."""
    text = "".join([part.findtext(_TEXT, "") for part in (string, *string.findall(_RUN))])
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


_is_date = lru_cache(256)(is_date_format)


def _as_shown(value: str, number_format: str, epoch: datetime) -> Cell:
    number = int(value) if value.isdecimal() else float(value)
    if _is_date(number_format):
        try:
            return cell_of(from_excel(number, epoch, is_timedelta_format(number_format)))
        except (OverflowError, ValueError):
            return "#VALUE!"
    # A format such as 0000000000000 is how people keep an EAN's leading zeros.
    cell = cell_of(number)
    return cell.zfill(len(number_format)) if isinstance(cell, str) and not number_format.strip("0") else cell
