"""Finds a table's columns by name, and reads our fields from them."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from infra.catalog.addresses import split_addresses
from infra.catalog.options import CatalogOptions
from infra.catalog.variants import Variant, attribute_name
from infra.errors import FashionDNAError
from infra.tables import Row, column_key
from infra.tables.rows import Cell, text_of
from infra.tables.values import to_code, to_flag, to_list, to_moment, to_number

Spellings = Mapping[str, str]
"""Our field or attribute to the names of its column, best first, with commas between them."""
Parser = Callable[[Cell], Any]

_LISTS = ("images", "eans")
_SINGLES = {"article_id", "style_id", "title", "source", "url", "price", "updated_at", "withdrawn"}
_FIELD_NAMES = {column_key(name): name for name in (*_SINGLES, *_LISTS)} | {"image": "images", "ean": "eans"}


def column_keys(names: str) -> list[str]:
    return [column_key(name) for name in names.split(",")]


class Header:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.keys = [column_key(name) for name in names]

    def find(self, names: str) -> int | None:
        return next((self.keys.index(key) for key in column_keys(names) if key in self.keys), None)

    def find_all(self, names: str) -> list[int]:
        """Numbered ones too, such as `Image 2`, in the order of `names` and then of their numbers."""
        wanted, found = column_keys(names), []
        for position, key in enumerate(self.keys):
            name, number = re.sub(r"\d", "", key), re.sub(r"\D", "", key)
            if name in wanted:
                found.append((int(number[:9] or 0), wanted.index(name), position))
        return [position for *_, position in sorted(found)]

    def has(self, *columns: str) -> bool:
        return all(self.find(names) is not None for names in columns)

    def text(self, names: str) -> Callable[[Row], str]:
        """A function that gives the column's text, or nothing where the table lacks the column."""
        position = self.find(names)
        return lambda row: "" if position is None else text_of(row.cells[position])

    def listed(self) -> str:
        return ", ".join(filter(None, self.names))[:400]


class FieldReader:
    """Reads the columns that the user named, and for the other fields those that `spellings` names."""

    def __init__(
        self, header: Header, spellings: Spellings, options: CatalogOptions, parsers: Mapping[str, Parser]
    ) -> None:
        self._header = header
        self._parsers: dict[str, Parser] = {
            **dict.fromkeys(("article_id", "style_id"), to_code),
            **dict.fromkeys(("title", "source", "url"), text_of),
            "price": partial(to_number, decimal=options.decimal),
            "updated_at": partial(to_moment, order=options.date_order),
            "withdrawn": to_flag,
            "images": _to_addresses,
            "eans": _to_eans,
            **parsers,
        }
        self.positions = {
            _FIELD_NAMES.get(column_key(name)) or attribute_name(name): self._chosen(name, columns)
            for name, columns in options.columns.items()
        }
        chosen = self.used()
        for name, names in spellings.items():
            found = header.find_all(names) if name in _LISTS else [header.find(names)]
            free = [position for position in found if position is not None and position not in chosen]
            if free:
                self.positions.setdefault(name, free)

    def _chosen(self, name: str, columns: str) -> list[int]:
        keys = self._header.keys
        wanted = [column_key(columns)] if column_key(columns) in keys else column_keys(columns)
        if not all(key and key in keys for key in wanted):
            raise FashionDNAError(f"--column {name}={columns}: the table has only {self._header.listed()}")
        return [keys.index(key) for key in wanted]

    def used(self) -> set[int]:
        return {position for positions in self.positions.values() for position in positions}

    def add_attributes(self, columns: Iterable[tuple[str, int]]) -> None:
        for column, position in columns:
            name = attribute_name(column)
            # A second column of prices, say, must not become the price.
            name = f"{name}_2" if name in (*_SINGLES, *_LISTS) else name
            self.positions.setdefault(name, []).append(position)

    def code(self, name: str, row: Row) -> str:
        """An id to group rows by. `read` reports what is wrong with it."""
        if name not in self.positions:
            return ""
        cell = row.cells[self.positions[name][0]]
        try:
            return to_code(cell)
        except ValueError:
            return text_of(cell)

    @cached_property
    def _steps(self) -> list[tuple[str, int, Parser]]:
        # Most columns repeat a few values, and the sizes of a colourway repeat nearly all.
        return [
            (name, position, lru_cache(maxsize=256)(self._parsers.get(name, to_values)))
            for name, positions in self.positions.items()
            for position in positions
        ]

    def read(self, row: Row) -> Variant:
        variant, cells = Variant(row), row.cells
        for name, position, parse in self._steps:
            if (cell := cells[position]) == "":
                continue
            try:
                value = parse(cell)
            except ValueError as error:
                variant.problem = f"{self._header.names[position]}: {str(cell)[:100]!r} {error}"
                continue
            if name in _SINGLES:
                setattr(variant, name, value)
            elif name in _LISTS:
                getattr(variant, name).extend(value)
            elif value:
                variant.attributes.setdefault(name, []).extend(value)
        return variant


def to_values(cell: Cell) -> list[str]:
    return [text for value in to_list(cell) if (text := text_of(value))]


def separated_by(separator: str) -> Parser:
    """For the platforms' lists, where a backslash protects a separator inside a value."""
    between = re.compile(rf"(?<!\\){re.escape(separator)}")
    return lambda cell: [
        text
        for value in between.split(str(cell))
        if (text := text_of(value.replace(f"\\{separator}", separator)))
    ]


def _to_addresses(cell: Cell) -> list[str]:
    return [address for value in to_list(cell) for address in split_addresses(value)]


def _to_eans(cell: Cell) -> list[str]:
    if (whole := to_code(cell)).isdecimal():
        return [whole]
    # Shopify writes `ean:123; upc:456`, and pandas writes 123.0 in a column that has gaps.
    listed = re.split(r"[,;] ?|(?<=\d{8}) (?=\d{8})", re.sub(r"(?<=\d)[.,]0\b", "", ",".join(to_list(whole))))
    codes = (to_code(code.rpartition(":")[2]) for code in listed)
    return [code for code in codes if any(map(str.isdecimal, code))]
