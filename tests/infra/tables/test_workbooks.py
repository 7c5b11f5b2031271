import re
from datetime import date, datetime, time
from io import BytesIO
from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from infra.errors import FashionDNAError
from infra.tables import TableOptions, open_table

SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def book():
    book = Workbook()
    book.active.append(["id", "value"])
    return book


def read(book, path, edit=lambda xml: xml):
    """`edit` changes the sheet's XML to what other programs write."""
    book.save(saved := BytesIO())
    with ZipFile(saved) as source, ZipFile(path / "t.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, edit(source.read(name).decode()) if name == SHEET else source.read(name))
    return [tuple(row) for row in open_table(path / "t.xlsx", {"id"}, TableOptions()).rows]


@pytest.mark.parametrize("mac", [False, True])
def test_each_type_of_value(book, tmp_path, mac):
    values = {
        True: "true",
        -7: "-7",
        2.5: 2.5,
        4006381333931: "4006381333931",
        date(2026, 1, 31): "2026-01-31T00:00:00",
        datetime(2026, 1, 31, 14, 30, 5): "2026-01-31T14:30:05",
        time(14, 30): "14:30:00",
        "#N/A": "#N/A",
        "=1+1": "",  # never calculated
        "a.jpg_x000D_\nb_x005F_x000D_ c_x1200_.jpg": "a.jpg\r\nb_x000D_ c_x1200_.jpg",
    }
    if mac:
        book.epoch = CALENDAR_MAC_1904
    for value in values:
        book.active.append(["A", value])
    assert [cells[1] for _, cells, _ in read(book, tmp_path)] == list(values.values())


def test_inline_and_formatted_text_and_cells_that_do_not_say_their_place(book, tmp_path):
    runs = "<r><t>Ca</t></r><r><rPr><b/></rPr><t>fé</t></r><rPh><t>kafe</t></rPh>"
    row = f'<row><c t="str"><f>B2</f><v>007</v></c><c t="inlineStr"><is>{runs}</is></c></row>'
    rows = read(book, tmp_path, lambda xml: xml.replace("</sheetData>", f"{row}</sheetData>"))
    assert rows == [(2, ["007", "Café"], None)]


def test_a_note_beside_the_table_spoils_no_row_and_the_stated_size_is_not_trusted(book, tmp_path):
    book.active["B1048576"], book.active["XFD1048576"] = "last", "ask Anna"
    rows = read(book, tmp_path, lambda xml: re.sub('dimension ref="[^"]*"', 'dimension ref="A1"', xml))
    assert rows == [(1_048_576, ["", "last"], None)]


@pytest.mark.parametrize(
    "edit", [lambda xml: '<!DOCTYPE worksheet [<!ENTITY a "aaaa">]>' + xml, lambda xml: xml[:-40]]
)
def test_entities_and_damage_are_refused(book, tmp_path, edit):
    with pytest.raises(FashionDNAError, match="not a readable"):
        read(book, tmp_path, edit)
