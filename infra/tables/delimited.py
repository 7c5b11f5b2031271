"""CSV and TSV."""

import csv
from collections.abc import Collection, Generator
from contextlib import closing
from pathlib import Path

from infra.errors import FashionDNAError
from infra.tables.options import TableOptions
from infra.tables.rows import Row, Table, find_header, rank, table_from
from infra.tables.text import read_lines
from schemas import limits


def read_delimited(path: Path, known: Collection[str], options: TableOptions) -> Table:
    """The separator is the one that gives the known column names."""
    matches = {}
    for separator in ",;\t|":
        with closing(_rows(path, separator, options.encoding)) as rows:
            matches[separator] = find_header(rows, known)
    separator = max(matches, key=lambda each: rank(matches[each]))
    if not matches[separator].width:
        raise FashionDNAError(f"{path} is empty")
    return table_from(_rows(path, separator, options.encoding), matches[separator].line)


def _rows(path: Path, separator: str, encoding: str | None) -> Generator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    row_lines: list[str] = []

    def remembered_lines() -> Generator[str]:
        for number, line in enumerate(read_lines(path, encoding), 1):
            # It may have opened a quote, so there is no telling where the next row starts.
            if len(line) > limits.ROW_CHARACTERS:
                raise FashionDNAError(
                    f"{path}, line {number}: over the limit of {limits.ROW_CHARACTERS} characters"
                )
            row_lines.append(line)
            yield line

    with closing(remembered_lines()) as lines:
        # Without `strict`, a stray quote swallows the rows after it unnoticed.
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        while True:
            first = reader.line_num + 1
            row_lines.clear()
            try:
                yield Row(first, list(next(reader)))
            except StopIteration:
                return
            except csv.Error as error:
                where = "the row" if first == reader.line_num else f"lines {first} to {reader.line_num}"
                problem = f'a stray quote spoils {where} ({error}); inside a quoted value, write it as ""'
                yield Row(first, ["".join(row_lines).rstrip("\n")], problem)
