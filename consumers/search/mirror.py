"""A copy of one version's articles in SQLite, for what an index of vectors cannot answer, or not quickly.

It finds articles by text and lists attribute values. With `searchable` it also keeps the vectors in memory.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from consumers.search.matrix import Matrix
from consumers.search.space import OWN_FIELDS, Card, Conditions, Hit, Space, Vectors, by_name, unknown
from infra.kafka.changes import Changes
from schemas.records import DIMENSIONS, Embedding

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -32000;
PRAGMA wal_autocheckpoint = 8000;
CREATE TABLE IF NOT EXISTS articles (row INTEGER PRIMARY KEY, article_id TEXT UNIQUE, record BLOB, vector BLOB);
CREATE TABLE IF NOT EXISTS facts (name TEXT, value TEXT, row INTEGER, PRIMARY KEY (name, value, row)) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, tokenize = 'unicode61 remove_diacritics 2', columnsize = 0);
CREATE TABLE IF NOT EXISTS positions (partition INTEGER PRIMARY KEY, offset INTEGER);
"""
EACH = "(SELECT value FROM json_each(?))"
SCANNED_AT_ONCE = 2000


def _json(values: Sequence[Any]) -> str:
    return orjson.dumps(values).decode()


def _facts(record: Mapping[str, Any], row: int) -> Iterator[tuple[str, str, int]]:
    own = {name: [record[name]] if record[name] else [] for name in OWN_FIELDS}
    return ((name, value, row) for name, values in (record["attributes"] | own).items() for value in values)


def _words(record: Embedding) -> str:
    eans = {spelling for ean in record.eans for spelling in (ean, ean.lstrip("0"))}
    return " ".join([record.article_id, record.style_id or "", record.title or "", *eans])


def _card_fields(stored: bytes) -> dict[str, Any]:
    record = orjson.loads(stored)
    return {**record, "photo": record["photos"][0]}


def _stacked(stored: Sequence[bytes]) -> Vectors:
    return np.frombuffer(b"".join(stored), np.float32).reshape(-1, DIMENSIONS)


def _rows_meeting(conditions: Conditions, text: str = "") -> tuple[str, list[str]]:
    """A query for row numbers, with its parameters. It is empty where there is nothing to meet."""
    selects, parameters = [], []
    for name, values in by_name(conditions).items():
        selects.append(f"SELECT row FROM facts WHERE name = ? AND value IN ({', '.join('?' * len(values))})")
        parameters += [name, *values]
    if text.strip():
        words = text.replace('"', " ").replace("\0", " ").split() or [""]
        by_words = "SELECT rowid AS row FROM words WHERE words MATCH ?"
        selects.append(f"SELECT row FROM ({by_words} UNION SELECT row FROM articles WHERE article_id = ?)")
        parameters += [" ".join(f'"{word}"*' for word in words), text.strip()]
    return " INTERSECT ".join(selects), parameters


class Mirror(Space):
    """Safe across threads."""

    def __init__(self, path: Path, searchable: bool) -> None:
        self._path, self._lock = path, threading.Lock()
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(SCHEMA)
        self._matrix = Matrix() if searchable else None
        if self._matrix:
            for rows, vectors in self._scan("SELECT row, vector FROM articles"):
                self._matrix.put(list(rows), _stacked(vectors))

    def positions(self) -> dict[int, int]:
        return dict(self._query("SELECT partition, offset FROM positions"))

    def apply(self, changes: Changes, positions: Mapping[int, int]) -> None:
        records, db = changes.records, self._db
        vectors = np.array([record.embedding for record in records], np.float32).reshape(-1, DIMENSIONS)
        stored = [record.model_dump_json(exclude={"embedding"}).encode() for record in records]
        changed = _json([*(record.article_id for record in records), *changes.withdrawn])
        with self._lock, db:
            old = db.execute(
                f"DELETE FROM articles WHERE article_id IN {EACH} RETURNING row, record", [changed]
            )
            freed = {row: orjson.loads(record) for row, record in old}
            stale = (fact for row, record in freed.items() for fact in _facts(record, row))
            db.executemany("DELETE FROM facts WHERE name = ? AND value = ? AND row = ?", stale)
            db.executemany("DELETE FROM words WHERE rowid = ?", zip(freed))
            if self._matrix:
                unused = self._matrix.empty_rows(len(records))
            else:
                (last,) = db.execute("SELECT coalesce(max(row), 0) FROM articles").fetchone()
                unused = list(range(first := max([last, *freed]) + 1, first + len(records)))
            rows = [*sorted(freed), *unused][: len(records)]
            new = list(zip(rows, records, stored, vectors, strict=True))
            db.executemany(
                "INSERT INTO articles VALUES (?, ?, ?, ?)",
                ((row, record.article_id, text, vector.tobytes()) for row, record, text, vector in new),
            )
            facts = (fact for row, record, _, _ in new for fact in _facts(vars(record), row))
            db.executemany("INSERT OR IGNORE INTO facts VALUES (?, ?, ?)", facts)
            db.executemany(
                "INSERT INTO words (rowid, text) VALUES (?, ?)", zip(rows, map(_words, records), strict=True)
            )
            db.executemany("INSERT OR REPLACE INTO positions VALUES (?, ?)", positions.items())
            db.commit()
            if self._matrix:
                self._matrix.clear(list(freed))
                self._matrix.put(rows, vectors)

    def article(self, article_id: str) -> Embedding:
        """Raises NotFoundError."""
        for record, vector in self._query(
            "SELECT record, vector FROM articles WHERE article_id = ?", article_id
        ):
            return Embedding(**orjson.loads(record), embedding=np.frombuffer(vector, np.float32).tolist())
        raise unknown(article_id)

    def find(self, text: str, conditions: Conditions, limit: int, offset: int = 0) -> tuple[int, list[Card]]:
        """How many have words that start with each of `text`'s, and a page of them: the id `text`, then by id."""
        meeting, parameters = _rows_meeting(conditions, text)
        chosen = f"FROM articles WHERE row IN ({meeting})" if meeting else "FROM articles"
        ((total,),) = self._query(f"SELECT count(*) {chosen}", *parameters)
        order, exact = ("article_id != ?, article_id", [text.strip()]) if text else ("article_id", [])
        page = self._query(
            f"SELECT article_id {chosen} ORDER BY {order} LIMIT ? OFFSET ?",
            *parameters,
            *exact,
            limit,
            offset,
        )
        return total, list(self.cards([article_id for (article_id,) in page]).values())

    def select(
        self, conditions: Conditions, text: str = "", project: Callable[[Vectors], Vectors] = np.asarray
    ) -> tuple[list[str], Vectors]:
        """Every article that `find` would count, in order of id, with its vector or what `project` makes of it.

        That gets a few thousand at a time, so a large catalogue's vectors need not fit in memory.
        """
        meeting, parameters = _rows_meeting(conditions, text)
        chosen = f"WHERE row IN ({meeting})" if meeting else ""
        article_ids: list[str] = []
        parts = [project(_stacked([]))]
        for some, vectors in self._scan(f"SELECT article_id, vector FROM articles {chosen}", *parameters):
            article_ids += some
            parts.append(project(_stacked(vectors)))
        order = sorted(range(len(article_ids)), key=article_ids.__getitem__)
        return [article_ids[number] for number in order], np.concatenate(parts)[order]

    def values(self) -> dict[str, dict[str, int]]:
        """How many articles have each value of each attribute, and each source."""
        counts: dict[str, dict[str, int]] = {}
        grouped = "SELECT name, value, count(*) FROM facts WHERE name != 'style_id' GROUP BY name, value"
        for columns in self._scan(grouped):
            for name, value, count in zip(*columns, strict=True):
                counts.setdefault(name, {})[value] = count
        return counts

    def cards(self, article_ids: Sequence[str]) -> dict[str, Card]:
        return {key: Card(**_card_fields(record)) for key, record in self._column("record", article_ids)}

    def each_card(self, article_ids: Sequence[str]) -> Iterator[Card]:
        """Like `cards`, for any number: Python keeps the memory of a large answer's objects for good."""
        for start in range(0, len(article_ids), SCANNED_AT_ONCE):
            yield from self.cards(article_ids[start : start + SCANNED_AT_ONCE]).values()

    def vectors(self, article_ids: Sequence[str]) -> dict[str, Vectors]:
        return {key: np.frombuffer(vector, np.float32) for key, vector in self._column("vector", article_ids)}

    def nearest(self, vectors: Vectors, k: int, conditions: Conditions = ()) -> list[list[Hit]]:
        assert self._matrix
        meeting, parameters = _rows_meeting(conditions)
        with self._lock:
            among = None
            if meeting:  # as one value, since fetching a row costs more than scoring it
                (listed,) = self._db.execute(
                    f"SELECT json_group_array(DISTINCT row) FROM ({meeting})", parameters
                ).fetchone()
                among = np.array(orjson.loads(listed), np.int64)
            found = [self._matrix.nearest(vector, k, among) for vector in vectors.astype(np.float32)]
            rows = _json([row for scores in found for row in scores])
            stored = dict(self._db.execute(f"SELECT row, record FROM articles WHERE row IN {EACH}", [rows]))
        return [
            [Hit(**_card_fields(stored[row]), score=score) for row, score in scores.items()]
            for scores in found
        ]

    def _column(self, column: str, article_ids: Sequence[str]) -> list[tuple[str, bytes]]:
        query = f"SELECT article_id, {column} FROM articles WHERE article_id IN {EACH}"
        found = dict(self._query(query, _json(list(article_ids))))
        return [(article_id, found[article_id]) for article_id in article_ids if article_id in found]

    def _query(self, query: str, *parameters: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, parameters).fetchall()

    def _scan(self, query: str, *parameters: object) -> Iterator[list[tuple[Any, ...]]]:
        """Columns, in pieces. Its own connection sees one moment's state, and holds up no search and no write."""
        with closing(sqlite3.connect(self._path)) as db:
            found = db.execute(query, parameters)
            while rows := found.fetchmany(SCANNED_AT_ONCE):
                yield list(zip(*rows, strict=True))
