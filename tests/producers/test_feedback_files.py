import json
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import settings as searching
from hypothesis import strategies as st
from openpyxl import Workbook

from infra.errors import FashionDNAError
from producers.feedback import reading, spool
from producers.feedback.fields import FeedbackOptions
from producers.feedback.publishing import records_of
from producers.feedback.reading import FeedbackFile
from schemas.feedback import EVENTS_PER_RECORD, CountedFeedback

HEADER = "article_id,occurred_at,kind,quantity,customer_id,fit"
CLEAN = f"{HEADER}\n007,2026-01-13,sale,2,c1,\nB,2026-02-14T09:30:00Z,return,1,,too_small\n"
MOMENTS = datetime(2026, 1, 13, tzinfo=UTC), datetime(2026, 2, 14, 9, 30, tzinfo=UTC)
EXPECTED = [("007", MOMENTS[0], "sale", 2, "c1", None), ("B", MOMENTS[1], "return", 1, None, "too_small")]


def read(path, text=None, **options):
    if text is not None:
        path.write_text(text, newline="")
    chunks = list(FeedbackFile(path, FeedbackOptions(**options)).chunks())
    events = pl.concat([reading.SCHEMA.to_frame(), *(events for events, _ in chunks)])
    return events, {each.line: each.reason for _, bad in chunks for each in bad}


def values(events):
    return events.select(HEADER.split(",")).rows()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("clean.csv", CLEAN),
        ("tabs.tsv", CLEAN.replace(",", "\t")),
        (
            "excel.csv",
            "\ufeffSales, January\r\n\r\n SKU ;Date;KIND;Qty;Customer;Fit\r\n"
            "007;13.01.2026;Sold;2,0;c1;\r\n;;;;;\r\nB;14.02.2026 09:30;Returns;;NULL;Too small\r\n",
        ),
        (
            "events.jsonl",
            '{"article_id": "007", "occurred_at": "2026-01-13", "kind": "sale", "quantity": 2, "customer_id": "c1"}\n\n'
            '{"fit": "too_small", "Kind": "return", "article_id": "B", "occurred_at": 1771061400, "other": [1]}\n',
        ),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_events(tmp_path, name, text):
    events, bad = read(tmp_path / name, text)
    assert (values(events), bad) == (EXPECTED, {})


def test_typed_files_give_the_clean_events(tmp_path):
    pl.DataFrame(EXPECTED, HEADER.split(","), orient="row").write_parquet(tmp_path / "f.parquet")
    book = Workbook()
    for row in (HEADER.split(","), *((row[0], row[1].replace(tzinfo=None), *row[2:]) for row in EXPECTED)):
        book.active.append(row)
    book.save(tmp_path / "f.xlsx")
    assert [values(read(tmp_path / name)[0]) for name in ("f.parquet", "f.xlsx")] == [EXPECTED] * 2


def test_a_customers_number_is_the_same_after_pandas_has_written_it(tmp_path):
    events, _ = read(tmp_path / "f.csv", CLEAN.replace("c1", "1040.0"))
    assert events["customer_id"].to_list() == ["1040", None]


def test_each_bad_row_is_named_with_its_cause_and_the_rest_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "ROWS_AT_ONCE", 4)
    rows = {
        ",2026-01-01,sale": "article_id: is empty",
        "A,yesterday,sale": "occurred_at: 'yesterday' is not a whole date",
        "A,01/02/2026,sale": "--date-order",
        "A,2926-01-01,sale": "in the future",
        "A,2026-01-01,theft": "kind: 'theft' is not one of view, send",
        "A,2026-01-01,sale,-1": "is negative",
        "A,2026-01-01,sale,1.5": "valid integer",
        "A,2026-01-01,sale,1e30": "quantity",
        "A,2026-01-01,sale,-": "is not a number",
        "A,2026-01-01,stock": "needs its level",
        "A,2026-01-01,sale,1,c,ok,more": "7 cells",
        f"{'A' * 300},2026-01-01,sale": "at most 256",
    }
    events, bad = read(tmp_path / "f.csv", CLEAN + "\n".join(rows))
    assert (values(events), list(bad)) == (EXPECTED, list(range(4, 4 + len(rows))))
    assert [
        cause for cause, reason in zip(rows.values(), bad.values(), strict=True) if cause not in reason
    ] == []


def test_a_bad_json_line_spoils_only_itself(tmp_path):
    good = b'{"article_id": 7, "occurred_at": "2026-01-13", "kind": "view"}\n'
    nested = good.replace(b"7", b'{"id": 7}')
    (tmp_path / "f.jsonl").write_bytes(
        good + b'{"article_id": \n[1]\n{"article_id": "\xe9"}\n' + nested + good
    )
    events, bad = read(tmp_path / "f.jsonl")
    assert (events["article_id"].to_list(), list(bad)) == (["7", "7"], [2, 3, 4, 5])


def test_a_file_of_days_and_months_is_not_half_imported_for_want_of_their_order(tmp_path):
    text = "article_id,occurred_at,kind\nA,13/01/2026,sale\nA,01/02/2026,sale\n"
    with pytest.raises(FashionDNAError, match=r"line 3: .*'01/02/2026'.*--date-order"):
        read(tmp_path / "f.csv", text)
    assert read(tmp_path / "f.csv", date_order="dmy")[0]["occurred_at"].dt.month().to_list() == [1, 2]


def test_mapped_columns_and_constants_stand_in_for_missing_ones(tmp_path):
    text = "Artikel,Tag,Menge\nA,2026-01-13,3\n"
    columns = {"article_id": "artikel", "occurred_at": "Tag", "quantity": "Menge"}
    with pytest.raises(FashionDNAError, match="no column for kind, only Artikel, Tag, Menge"):
        read(tmp_path / "f.csv", text, columns=columns)
    events, _ = read(tmp_path / "f.csv", columns=columns, constants={"kind": "stock"})
    assert values(events) == [("A", MOMENTS[0], "stock", 3, None, None)]


def test_ids_tell_identical_rows_and_files_apart_but_not_copies_or_mappings(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "ROWS_AT_ONCE", 2)
    text = "article_id,occurred_at,kind\n" + "A,2026-01-13,sale\n" * 3
    ids = read(tmp_path / "f.csv", text)[0]["event_id"].to_list()
    assert len(set(ids)) == 3
    assert read(tmp_path / "copy.csv", text, constants={"segment": "DE"})[0]["event_id"].to_list() == ids
    assert not set(read(tmp_path / "other.csv", text + "B,2026-01-13,sale\n")[0]["event_id"]) & set(ids)


def test_spooled_events_come_back_whole_in_records_that_fit_kafka(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "PART_BYTES", 0)
    long = "\U0001f457" * 256
    row = f"{long},2026-01-13,sale,{long},{long},{long}\n"
    events, _ = read(
        tmp_path / "f.csv", "article_id,occurred_at,kind,event_id,customer_id,segment\n" + row * 450
    )
    held = spool.Spool()
    for part in events.iter_slices(2 * EVENTS_PER_RECORD):
        held.add(part)
    records = [value for part in held.parts() for _, value in records_of(part)]
    assert [len(json.loads(value)["events"]) for value in records] == [200, 200, 50]
    assert max(map(len, records)) < 1_000_000


CELLS = st.one_of(
    st.text(max_size=6), st.sampled_from(["sale", "stock", "2026-01-13T01:02:03.000004-05:00", "3", "ok"])
)


@searching(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.dictionaries(st.sampled_from(reading.SCHEMA.names()), CELLS, max_size=2), min_size=1, max_size=8
    )
)
def test_no_row_is_dropped_in_silence_and_each_event_passes_the_topics_rules(tmp_path_factory, changes):
    valid = {"article_id": "A", "occurred_at": "2026-01-13", "kind": "sale"}
    lines = "".join(json.dumps(valid | change) + "\n" for change in changes)
    events, bad = read(tmp_path_factory.mktemp("rows") / "f.jsonl", lines)
    parsed = [
        each for _, value in records_of(events) for each in CountedFeedback.model_validate_json(value).events
    ]
    assert len(parsed) + len(bad) == len(changes)
    assert {each.event_id: each.model_dump() for each in parsed} == {
        row["event_id"]: row for row in events.to_dicts()
    }
