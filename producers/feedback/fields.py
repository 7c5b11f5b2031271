"""An event's fields in a file: the names of their columns, and their values as people write them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, get_args

from pydantic import TypeAdapter, ValidationError

from infra.errors import FashionDNAError
from infra.tables import TableOptions, column_key
from infra.tables.rows import Cell, text_of
from infra.tables.values import is_nothing, to_code, to_flag, to_moment, to_number
from schemas.events import explain
from schemas.feedback import FeedbackEvent

FIELDS = FeedbackEvent.model_fields
# Beside the field's own name, best first.
SPELLINGS = {
    "article_id": ("article", "sku", "product_id", "item_id"),
    "occurred_at": ("timestamp", "datetime", "date"),
    "kind": ("event_type", "event"),
    "quantity": ("qty", "units"),
    "customer_id": ("customer", "user_id"),
}
SYNONYMS = {
    "kind": {"viewed": "view", "sent": "send", "sold": "sale", "purchase": "sale", "returned": "return"},
    "fit": {"small": "too_small", "large": "too_large", "toobig": "too_large", "fit": "ok", "fits": "ok"},
}

# How databases and R write an absent value. A dash or n/a in a quantity may as well mean none sold.
NULLS = ("", "null", "none", "na", "\\n")

Parser = Callable[[Cell], Any]


@dataclass(frozen=True, kw_only=True)
class FeedbackOptions(TableOptions):
    columns: Mapping[str, str] = field(default_factory=dict)
    """A field to the table's column."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """A field to its value in every row."""


def field_named(name: str, option: str) -> str:
    for each in FIELDS:
        if column_key(each) == column_key(name):
            return each
    raise FashionDNAError(f"{option} {name}: feedback has no such field, only {', '.join(FIELDS)}")


def known_columns(options: FeedbackOptions) -> set[str]:
    spellings = (name for names in SPELLINGS.values() for name in names)
    return set(map(column_key, (*FIELDS, *spellings, *options.columns.values())))


def find_columns(header: list[str], options: FeedbackOptions) -> dict[str, int]:
    """Each field's position. Raises FashionDNAError where a required one has neither a column nor a value."""
    keys, listed = list(map(column_key, header)), ", ".join(filter(None, header))[:400]
    found = {}
    for name, column in options.columns.items():
        if not column_key(column) or column_key(column) not in keys:
            raise FashionDNAError(f"--column {name}={column}: the table has only {listed}")
        found[name] = header.index(column) if column in header else keys.index(column_key(column))
    for name, about in FIELDS.items():
        if name in found or name in options.constants:
            continue
        spelt = map(column_key, (name, *SPELLINGS.get(name, ())))
        if key := next((key for key in spelt if key in keys and keys.index(key) not in found.values()), None):
            if keys.count(key) > 1:
                raise FashionDNAError(f"the table has {keys.count(key)} columns for {name}; keep one")
            found[name] = keys.index(key)
        elif about.is_required():
            raise FashionDNAError(
                f"the table has no column for {name}, only {listed}; "
                f"name it with --column {name}=COLUMN, or give every row a value with --set {name}=VALUE"
            )
    return found


def _choice(name: str) -> Parser:
    annotation = FIELDS[name].annotation
    choices = get_args(annotation if FIELDS[name].is_required() else get_args(annotation)[0])
    words = {column_key(each): each for each in choices} | SYNONYMS.get(name, {})

    def parse(cell: Cell) -> str | None:
        key = column_key(cell)
        if word := words.get(key) or words.get(key.removesuffix("s")):
            return word
        if is_nothing(cell):
            return None
        raise ValueError(f"is not one of {', '.join(choices)}")

    return parse


def _optional_code(cell: Cell) -> str | None:
    """Exports write NULL for a guest, and must not make one customer, or one event, of them all."""
    return None if is_nothing(cell) else to_code(cell)


def _customer(cell: Cell) -> str | None:
    """pandas writes 123.0 in a column that has gaps, and guests leave gaps."""
    code = _optional_code(cell)
    return code[:-2] if code and code.endswith(".0") and code[:-2].isdecimal() else code


def _count(cell: Cell, options: TableOptions) -> float | None:
    number = to_number(cell, options.decimal)
    if number is None and text_of(cell).lower() not in NULLS:
        raise ValueError("is not a number; leave the cell empty for 1")
    if number is not None and number < 0:
        raise ValueError("is negative; a return is a row of the kind `return`, with a positive quantity")
    return number


def parser_of(name: str, options: TableOptions) -> Parser:
    """Reads a cell, and holds it to the event's own rule for the field. None is no value. Raises ValueError."""
    readers: dict[str, Parser] = {
        "event_id": _optional_code,
        "customer_id": _customer,
        **dict.fromkeys(("article_id", "segment"), to_code),  # NA may be North America
        **{each: _choice(each) for each in ("kind", "fit", "aspect")},
        "occurred_at": partial(to_moment, order=options.date_order),
        "quantity": partial(_count, options=options),
        "positive": to_flag,
    }
    about = FIELDS[name]
    annotation: Any = Annotated[about.annotation, *about.metadata] if about.metadata else about.annotation
    read, check = readers[name], TypeAdapter(annotation).validator.validate_python

    def parse(cell: Cell) -> Any:
        value = read(cell)
        if value is None or value == "":
            if about.is_required():
                raise ValueError("is empty")
            return None
        try:
            return check(value)
        except ValidationError as error:
            raise ValueError(explain(error).removeprefix("Input ")) from None

    return parse
