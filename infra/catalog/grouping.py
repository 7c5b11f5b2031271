"""Brings the rows of each style together on disk, so that memory does not grow with the file."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import itemgetter

import orjson

from infra.errors import FashionDNAError
from infra.tables import Row
from schemas import limits


class RowGroups:
    def __init__(self) -> None:
        # An empty name makes a private temporary file, which goes away even if the process is killed.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            """
            PRAGMA page_size = 16384;
            PRAGMA cache_size = -65536;
            PRAGMA journal_mode = OFF;
            CREATE TABLE rows (data BLOB);
            CREATE TABLE keys (row INTEGER PRIMARY KEY, key TEXT);
            CREATE TABLE claims (key TEXT PRIMARY KEY, owner TEXT) WITHOUT ROWID;
            """
        )

    def add(self, row: Row, key: str, claims: Iterable[str]) -> None:
        """Rows whose key is among `claims` join this row's group, wherever they stand in the file."""
        added = self._database.execute("INSERT INTO rows VALUES (?)", (orjson.dumps((row.line, row.cells)),))
        self._database.execute("INSERT INTO keys VALUES (?, ?)", (added.lastrowid, key))
        for claimed in claims:
            self._database.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", (claimed, key))

    def __iter__(self) -> Iterator[tuple[str, list[Row]]]:
        """Groups in the order of their first rows."""
        self._database.execute(
            """
            CREATE TABLE ordered AS
            SELECT row, coalesce(owner, key) AS style FROM keys LEFT JOIN claims USING (key)
            ORDER BY min(row) OVER (PARTITION BY coalesce(owner, key)), row
            """
        )
        found = self._database.execute(
            "SELECT style, data FROM ordered CROSS JOIN rows ON rows.rowid = row ORDER BY ordered.rowid"
        )
        for style, group in groupby(found, itemgetter(0)):
            rows = [Row(*orjson.loads(data)) for _, data in islice(group, limits.ROWS_PER_STYLE + 1)]
            if len(rows) > limits.ROWS_PER_STYLE:
                raise FashionDNAError(
                    f"line {rows[0].line}: over the limit of {limits.ROWS_PER_STYLE} rows with "
                    f"the id {style!r}; name the right column with --column FIELD=COLUMN"
                )
            yield style, rows

    def close(self) -> None:
        self._database.close()
