from datetime import UTC, datetime

import pytest

from infra.tables.values import to_code, to_flag, to_moment, to_number


@pytest.mark.parametrize(
    "cell",
    [1234.5, "1234,5", "1.234,50", "$1,234.50", "1\u202f234,50 €", "CHF 1'234.50", "1.2345e3", "1234.500"],
)
def test_spellings_of_a_number(cell):
    assert to_number(cell) == 1234.5


@pytest.mark.parametrize(
    "cell", ["1.234", "1,234", "about 5", "5-10", "12 50", "1,2,3", "inf", "#REF!", "5k"]
)
def test_a_doubtful_number_is_not_guessed(cell):
    with pytest.raises(ValueError, match=r"--decimal|not a number"):
        to_number(cell)


def test_the_decimal_mark_settles_only_what_is_doubtful():
    cells = ("1.234", "1,234", "1.5", "1.234.567", "n/a")
    assert [to_number(cell, ",") for cell in cells] == [1234, 1.234, 1.5, 1234567, None]


@pytest.mark.parametrize(
    "cell",
    [
        "2026-01-31T14:30:00Z",
        "2026/01/31 14:30",
        "31.01.2026 14:30",
        "1/31/2026, 2:30 PM",
        "31 Jan 2026 16:30 GMT+2",
        "Sat, 31 Jan 2026 15:30:00 +0100",
        "1769869800",
        "1769869800000",
    ],
)
def test_spellings_of_a_moment(cell):
    assert to_moment(cell) == datetime(2026, 1, 31, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "cell",
    [
        "01/02/2026",
        "13/02/26",
        "01 02 2026",
        "Mon 01/02/2026",
        "Jan 2026",
        "46053",
        "2026-01-31 14:30 EST",
        "2026-31-01",
    ],
)
def test_a_doubtful_date_is_not_guessed(cell):
    with pytest.raises(ValueError, match=r"--date-order|not a whole date"):
        to_moment(cell)


@pytest.mark.parametrize(
    "cell, expected",
    [
        ("1/31/2026 12:05:09 AM", "00:05:09"),
        ("1/31/2026 12:59 PM", "12:59:00"),
        ("31.01.2026 9:07:01.25", "09:07:01.250000"),
        ("31 Jan 2026 14:10 +05:30", "08:40:00"),
        ("2026/01/31-14:10:20 UTC", "14:10:20"),
    ],
)
def test_minutes_and_seconds_are_kept_and_an_offsets_are_not_taken_for_them(cell, expected):
    assert to_moment(cell).astimezone(UTC).isoformat() == f"2026-01-31T{expected}+00:00"


def test_the_date_order_is_obeyed():
    days = [to_moment("01/02/03", order).date().isoformat() for order in ("dmy", "mdy", "ymd")]
    assert days == ["2003-02-01", "2003-01-02", "2001-02-03"]
    with pytest.raises(ValueError, match="with --date-order mdy"):
        to_moment("31/01/2026", "mdy")


def test_flags_and_codes():
    assert [to_flag(cell) for cell in (" TRUE", "no", "1.0", "0", "")] == [True, False, True, False, None]
    assert [to_code(cell) for cell in ("007", "'007", '="007"', "1E5", "10.0")] == [
        *["007"] * 3,
        "1E5",
        "10.0",
    ]
