import subprocess
import sys
from datetime import UTC, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from infra.errors import FashionDNAError
from schemas import limits

CLEAN = """\
article_id,title,images,ean,price,color,updated_at
007,"Café, noir",a.jpg|b.jpg,0012345678905,1234.5,Red,2026-01-31
008,Cap,c.jpg,,9,,
"""
SEMICOLONS = CLEAN.replace(",", ";").replace("é;", "é,")


def test_a_table_with_our_names_needs_no_mapping(read, tmp_path):
    event = read("t.csv", CLEAN)["007"]
    assert (event.title, event.eans, event.price, event.source) == (
        "Café, noir",
        ["0012345678905"],
        1234.5,
        None,
    )
    assert event.images == [str(tmp_path / "a.jpg"), str(tmp_path / "b.jpg")]
    assert (event.attributes, event.updated_at) == ({"colour": ["Red"]}, datetime(2026, 1, 31, tzinfo=UTC))


@pytest.mark.parametrize(
    "content, options",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        ("sep=;\n" + SEMICOLONS.replace("1234.5", "1.234,50 €").replace("2026-01-31", "31.01.2026"), {}),
        (SEMICOLONS.replace(";", "\t").encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        ("Spring range\nSource,Studio\n\n" + CLEAN.replace("\n008", "\n,,,\n \n008"), {}),
        (CLEAN.replace("article_id,title,images", " Product ID ,NAME,Image URL"), {}),
        (CLEAN.replace("\n", ",\n").replace(",Red", ", Red "), {}),
        (CLEAN.replace("é", "e\u0301").replace(", noir", ",\xa0noir").replace("9,,", "9"), {}),
        (CLEAN.replace("a.jpg|b.jpg", "\"['a.jpg', 'b.jpg']\"").replace("905", "905.0"), {}),
        (CLEAN.replace("a.jpg|b.jpg", '"a.jpg, b.jpg"').replace("007", '"=""007"""'), {}),
        (CLEAN + CLEAN, {}),
    ],
)
def test_a_table_as_people_save_it_equals_the_clean_one(read, content, options):
    result = read("t.csv", content, **options)
    assert (result, result.bad) == (read("clean.csv", CLEAN), [])


@pytest.mark.parametrize(
    "good, bad, message",
    [
        ("1234.5", "1.234", "price: '1.234' could be thousands or a fraction"),
        ("2026-01-31", "01/02/2026", "--date-order"),
        ("0012345678905", "1.23457E+10", "ean: '1.23457E+10' was rounded"),
        ('"Café, noir"', "Café, noir", "8 cells and the header has 7"),
        ('"Café, noir"', '"Café" noir', "stray quote"),
        ("007", "", "no id"),
        ("1234.5", "-5", "price"),
    ],
)
def test_a_doubtful_row_is_reported_and_the_others_go_on(read, good, bad, message):
    result = read("t.csv", CLEAN.replace(good, bad))
    assert list(result) == ["008"]
    assert [(row.line, message in row.reason) for row in result.bad] == [(2, True)]


def test_an_unclosed_quote_names_the_lines_it_swallowed(read):
    assert "lines 2 to 3" in read("t.csv", CLEAN.replace('noir"', "noir")).bad[0].reason


def test_options_settle_doubts(read):
    content = CLEAN.replace("1234.5", "1.234").replace("2026-01-31", "01/02/2026")
    event = read("t.csv", content, decimal=",", date_order="dmy")["007"]
    assert (event.price, event.updated_at.month) == (1234, 2)


def test_columns_are_mapped_and_the_rest_are_attributes(read):
    content = "Liste\nNr;Vorn;Hinten;Ton;Ärmel Länge\n1;a.jpg;b.jpg;Rot|Blau;kurz\n"
    columns = {"article_id": "nr", "images": "Vorn,Hinten", "color": "Ton"}
    event = read("t.csv", content, columns=columns, images="/p")["1"]
    assert event.images == ["/p/a.jpg", "/p/b.jpg"]
    assert event.attributes == {"colour": ["Rot", "Blau"], "ärmel_länge": ["kurz"]}


def test_numbered_photo_columns_keep_their_numbers_order(read):
    event = read("t.csv", "id,Image 10,Image 2,Image\n1,c.jpg,b.jpg,a.jpg", images="/p")["1"]
    assert event.images == ["/p/a.jpg", "/p/b.jpg", "/p/c.jpg"]


SIZES = "sku,style_id,colour,size,ean,image\n1,T,Red,S,01,r.jpg\n2,T,Blue,S,02,b.jpg\n3,T,Red,M,03,\n"


def test_rows_of_sizes_fold_unless_their_column_is_named_as_the_id(read):
    assert {name: event.eans for name, event in read("t.csv", SIZES).items()} == {
        "T-Red": ["01", "03"],
        "T-Blue": ["02"],
    }
    assert list(read("t.csv", SIZES, columns={"article_id": "sku"})) == ["1", "2"]


def test_colourways_under_one_id_are_not_merged(read):
    content = "id,colour,image\nT,Red,r.jpg\nT,Blue,b.jpg"
    assert "--column style_id=" in read("t.csv", content).bad[0].reason
    assert list(read("t.csv", content, columns={"style_id": "id"})) == ["T-Red", "T-Blue"]


@pytest.mark.parametrize(
    "name, content, options, cause",
    [
        ("t.csv", "Nr,Foto\n1,a.jpg", {}, "--column article_id=COLUMN, out of Nr, Foto"),
        ("t.csv", "id,Foto\n1,a.jpg", {}, "--column images=COLUMN"),
        ("t.csv", CLEAN, {"columns": {"title": "Titel"}}, "--column title=Titel: the table has only"),
        ("t.csv", CLEAN.encode("cp1252"), {}, "line 2.*--encoding"),
        ("t.csv", CLEAN, {"encoding": "klingon"}, "--encoding klingon"),
        ("t.csv", "", {}, "is empty"),
        ("t.csv", "id,image\n", {}, "holds no articles"),
        ("t.xlsx", CLEAN, {}, "not a readable .xlsx"),
        ("t.parquet", CLEAN, {}, "not a readable Parquet"),
        ("t.xls", CLEAN, {}, "save it as .xlsx or CSV"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_fix(read, name, content, options, cause):
    with pytest.raises(FashionDNAError, match=cause):
        read(name, content, **options)


@pytest.mark.parametrize("limit", ["ROW_CHARACTERS", "ROWS_PER_STYLE"])
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(FashionDNAError, match=r"line 2: over the limit of 20"):
        read("t.csv", "id,image\n" + "1,a-photo-with-a-long-name.jpg\n" * 21)


def test_a_workbook_equals_its_csv(read, read_path, tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Range")
    sheet.append(["Spring range"])
    sheet.append(CLEAN.splitlines()[0].split(","))
    sheet.append([7, "Café, noir", "a.jpg\nb.jpg", 12345678905, 1234.5, "Red", datetime(2026, 1, 31)])
    sheet.append(["008", "Cap", "c.jpg", None, 9])
    sheet["A3"].number_format, sheet["D3"].number_format = "000", "0" * 13
    book.save(path := tmp_path / "t.xlsx")
    assert read_path(path) == read("t.csv", CLEAN)

    book.copy_worksheet(sheet)["E4"] = 9.125
    book.save(path)
    with pytest.raises(FashionDNAError, match=r"Range, Range Copy.*--sheet"):
        read_path(path)
    assert read_path(path, sheet="range copy")["008"].price == 9.125


def test_a_zip_bomb_is_refused(read_path, tmp_path):
    with ZipFile(tmp_path / "t.xlsx", "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(20_000_000))
    with pytest.raises(FashionDNAError, match="unpacks to 20000000 bytes"):
        read_path(tmp_path / "t.xlsx")


def test_parquet_equals_its_csv(read, read_path, tmp_path):
    columns = {
        "article_id": ["007", "008"],
        "title": ["Café, noir", "Cap"],
        "images": [["a.jpg", "b.jpg"], ["c.jpg"]],
        "eans": [["0012345678905"], None],
        "price": [1234.5, 9.0],
        "attributes": [{"colour": ["Red"]}, None],
        "updated_at": [datetime(2026, 1, 31), None],
        "weight": [float("nan"), None],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert read_path(tmp_path / "t.parquet") == read("t.csv", CLEAN)


def test_a_csv_loads_no_other_formats_library(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN, "utf-8")
    script = (
        "import sys, pathlib; from infra.catalog import read_catalog;"
        "list(read_catalog(pathlib.Path(sys.argv[1])));"
        "print({'pyarrow', 'openpyxl', 'extruct', 'numpy', 'dateutil'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "t.csv"]).strip() == b"set()"
