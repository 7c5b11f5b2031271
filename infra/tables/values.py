"""Cells as numbers, dates, flags, codes and lists. Each function raises ValueError, naming the fix."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from infra.tables.options import DateOrder, DecimalMark
from infra.tables.rows import LIST_SEPARATOR, Cell, text_of

_NOTHING = frozenset({"", "-", "n/a", "na", "nan", "nat", "null", "none", "#n/a", "\\n"})
_YES = frozenset({"true", "yes", "y", "x", "wahr", "ja", "vrai", "oui"})
_NO = frozenset({"false", "no", "n", "falsch", "nein", "faux", "non"})

_CURRENCY = r"(?:[A-Z]{3}|[A-Z]{0,2}[$¢£¥\u20a0-\u20c0]|(?i:eur|euros?|usd|gbp|kr|zł|kč|fr|rs)\.?)?"
_AMOUNT = re.compile(rf"{_CURRENCY} ?(-?[\d.,' \u2019]*\d(?:[eE][+-]?\d+)?)(?:[.,]-)? ?{_CURRENCY}")
_PLAIN = re.compile(r"-?\d+(\.\d\d?)?")
_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"(-?\d{1,3}([.,])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")
_ROUNDED_CODE = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_QUOTED_LIST = re.compile(r"""\[\s*(["'].*["'])?\s*\]""", re.DOTALL)
_STATES_ITS_ORDER = re.compile(r"^\d{4}|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})(?!\d),?(.*)")
# The minutes and seconds of a time of day, and not of a zone's offset.
_PAST_THE_HOUR = re.compile(r"(?<![\d:+-])(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))?(?![\d:]|[.,]\d)")


class AmbiguousDateError(ValueError):
    """The day and the month could be either way round."""


def is_nothing(cell: Cell) -> bool:
    """Empty, or one of the words that programs write for a missing value."""
    return str(cell).strip().lower() in _NOTHING


def to_number(cell: Cell, decimal: DecimalMark | None = None) -> float | None:
    """Takes a decimal comma, grouped thousands and a currency."""
    if not isinstance(cell, str) or _PLAIN.fullmatch(cell):
        return float(cell)
    text = _plain_text(cell)
    if text.lower() in _NOTHING:
        return None
    amount = _AMOUNT.fullmatch(text)
    digits = re.sub("[' \u2019](?=\\d{3}(?!\\d))", "", amount[1].strip()) if amount else ""
    if _EITHER_WAY.fullmatch(digits):
        if decimal is None:
            raise ValueError(
                "could be thousands or a fraction; name the decimal mark: --decimal . or --decimal ,"
            )
        digits = digits if decimal in digits else re.sub("[.,]", "", digits)
    elif (grouped := _GROUPED.fullmatch(digits)) and len(re.findall("[.,]", digits)) > 1:
        digits = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        raise ValueError("is not a number; write it as in 1234.50") from None


def to_flag(cell: Cell) -> bool | None:
    text = _plain_text(cell).lower().rstrip(".")
    if text in _YES or text in _NO:
        return text in _YES
    if text in _NOTHING:
        return None
    if re.fullmatch(r"[01]([.,]0+)?(e\+?0+)?", text):
        return text[0] == "1"
    raise ValueError("is neither true nor false")


def to_code(cell: Cell) -> str:
    """An id or an EAN, leading zeros and all, without what spreadsheets put around it."""
    code = text_of(cell).removeprefix("'")
    if code.isalnum():
        return code
    if code.startswith('="'):
        return code[1:].strip('"')
    if _ROUNDED_CODE.fullmatch(code):
        raise ValueError("was rounded by a spreadsheet; format the column as text and export it again")
    if code.startswith("#") and code.endswith(("!", "?", "N/A")):
        raise ValueError("is a spreadsheet's error")
    return code


def to_list(cell: Cell) -> list[str]:
    """Takes `a|b`, and a list as JSON or pandas writes it. The values are not cleaned."""
    text = str(cell)
    if quoted := _QUOTED_LIST.fullmatch(text):
        values = re.findall(r""""([^"]*)"|'([^']*)'""", quoted[1] or "")
        return [(double or single).replace("\\/", "/") for double, single in values]
    return text.split(LIST_SEPARATOR)


def to_moment(cell: Cell, order: DateOrder | None = None) -> datetime | None:
    """In UTC where it names no zone. Never guesses between day and month."""
    text = _plain_text(cell)
    if text.lower() in _NOTHING:
        return None
    if re.fullmatch(r"\d{10}(\d{3})?", text):
        return datetime.fromtimestamp(int(text) / 1000 ** (len(text) > 10), UTC)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _by_its_hour(text, order)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def needs_date_order(cell: Cell) -> bool:
    """Whether it is written as 31/01/2026 is, in a way that leaves some days in doubt."""
    return bool(_NUMERIC_DATE.fullmatch(str(cell).strip()))


def _by_its_hour(text: str, order: DateOrder | None) -> datetime:
    """dateutil reads 4,000 a second, and a file of events has a time of its own in each row, but few hours."""
    if not (clock := _PAST_THE_HOUR.search(text)):
        return _spelled_moment(text, order)
    hour = _spelled_moment(f"{text[: clock.end(1)]}:00{text[clock.end() :]}", order)
    return hour + timedelta(minutes=int(clock[2]), seconds=float(clock[3] or 0))


def _year_first(text: str, order: DateOrder | None) -> str:
    if not (numeric := _NUMERIC_DATE.fullmatch(text)):
        return text
    readings = set()
    for candidate in [order] if order else ["dmy", "mdy", "ymd"]:
        parts = dict(zip(candidate, numeric.groups(), strict=False))
        year = "%Y" if len(parts["y"]) == 4 else "%y"
        try:
            readings.add(datetime.strptime("{y} {m} {d}".format_map(parts), f"{year} %m %d").date())
        except ValueError:
            continue
    if len(readings) > 1:
        raise AmbiguousDateError("could be more than one date; name the order: --date-order dmy, mdy or ymd")
    if not readings:
        raise ValueError(f"is not a date{f' with --date-order {order}' if order else ''}")
    return f"{readings.pop()} {numeric[4]}"


@lru_cache(2**15)
def _spelled_moment(text: str, order: DateOrder | None) -> datetime:
    from dateutil import parser

    # dateutil reads GMT+2 as POSIX does, two hours behind.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])", "", _year_first(text, order))
    with suppress(ValueError, ArithmeticError):
        # It also fills what is missing from a default, so two defaults give that away.
        one, other = (
            parser.parse(text, default=datetime(year, month, month), tzinfos=_offset)
            for year, month in ((2000, 1), (2004, 3))
        )
        if one == other and _STATES_ITS_ORDER.search(text):
            return one
    raise ValueError("is not a whole date in a known zone; write it as in 2026-01-31 14:30+01:00")


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if zone and seconds is None:
        raise ValueError(zone)
    return seconds


def _plain_text(cell: Cell) -> str:
    return unicodedata.normalize("NFKC", text_of(cell))
