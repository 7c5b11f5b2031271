"""A file's rows as events, a column at a time: each distinct value is read once."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from infra.errors import FashionDNAError
from infra.tables import Row, open_table
from infra.tables.rows import Cell
from infra.tables.values import AmbiguousDateError, needs_date_order
from producers.feedback.fields import FeedbackOptions, find_columns, known_columns, parser_of
from schemas import tables
from schemas.feedback import NEEDS_LEVEL

ROWS_AT_ONCE = 100_000
SCHEMA = pl.Schema(tables.FEEDBACK.schema)
# One row of a wide file gives several events, in imports that set these differently.
TELLING_CONSTANTS = ("aspect", "fit", "positive")


@dataclass(frozen=True)
class BadRow:
    line: int
    reason: str


class FeedbackFile:
    """Raises FashionDNAError or OSError where the file as a whole cannot be read, also from `chunks`."""

    def __init__(self, path: Path, options: FeedbackOptions) -> None:
        if path.exists() and not path.is_file():
            raise FashionDNAError(f"{path} is not a file; name one file of feedback")
        self._table = open_table(path, known_columns(options), options)
        self.header = self._table.header
        self.positions = find_columns(self.header, options)
        self._parsers = {name: parser_of(name, options) for name in SCHEMA}
        self._constants = {name: self._constant(name, value) for name, value in options.constants.items()}
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256")
        content.update(repr([self._table.sheet, *map(self._constants.get, TELLING_CONSTANTS)]).encode())
        self._name = content.hexdigest()[:20]

    def _constant(self, name: str, value: str) -> Any:
        if name == "event_id":
            raise FashionDNAError("--set event_id: rows with the same event_id would count once")
        try:
            return self._parsers[name](value)
        except ValueError as error:
            raise FashionDNAError(f"--set {name}: {value!r} {error}") from None

    def chunks(self) -> Iterator[tuple[pl.DataFrame, list[BadRow]]]:
        """Every row, as an event or as a bad row."""
        number = 0
        while rows := list(islice(self._table.rows, ROWS_AT_ONCE)):
            yield self._read(rows, number)
            number += len(rows)

    def _read(self, rows: list[Row], first_number: int) -> tuple[pl.DataFrame, list[BadRow]]:
        reasons = {at: row.problem for at, row in enumerate(rows) if row.problem}
        blank: list[Cell] = [""] * len(self.header)
        cells = [blank if row.problem else row.cells for row in rows]
        columns = {
            name: self._column(name, [each[position] for each in cells], rows, reasons)
            for name, position in self.positions.items()
        }
        events = pl.DataFrame({"at": pl.int_range(len(rows), eager=True), **columns}).with_columns(
            pl.lit(self._constants.get(name), kind).alias(name)
            for name, kind in SCHEMA.items()
            if name not in columns
        )
        for at in events.filter(pl.col("kind") == "stock", pl.col("quantity").is_null())["at"]:
            reasons.setdefault(at, NEEDS_LEVEL)
        events = events.filter(~pl.col("at").is_in(list(reasons))).with_columns(
            pl.col("event_id").fill_null(pl.format(f"{self._name}-{{}}", pl.col("at") + first_number + 1)),
            pl.col("quantity").fill_null(1),
        )
        return events.select(SCHEMA.names()), [BadRow(rows[at].line, reasons[at]) for at in sorted(reasons)]

    def _column(
        self, name: str, cells: list[Cell], rows: Sequence[Row], reasons: dict[int, str]
    ) -> pl.Series:
        parse, heading = self._parsers[name], self.header[self.positions[name]]
        values: dict[Cell, Any] = dict.fromkeys(cells)
        errors: dict[Cell, ValueError] = {}
        for cell in values:
            try:
                values[cell] = parse(cell)
            except ValueError as error:
                errors[cell] = error.with_traceback(None)
        for at, cell in enumerate(cells if errors else ()):
            if cell in errors and at not in reasons:
                shown = f" {str(cell)[:100]!r}" if str(cell).strip() else ""
                reasons[at] = f"{heading}:{shown} {errors[cell]}"
        doubtful = [cell for cell, error in errors.items() if isinstance(error, AmbiguousDateError)]
        # Where the whole file is written so, the rest would be only the second half of each month.
        if doubtful and 2 * sum(map(needs_date_order, cells)) > len(cells):
            cell = doubtful[0]
            raise FashionDNAError(f"line {rows[cells.index(cell)].line}: {heading}: {cell!r} {errors[cell]}")
        return pl.Series([values[cell] for cell in cells], dtype=SCHEMA[name])
