"""One partition's articles, in a temporary file, so that a scorer's memory does not grow with the catalogue."""

import sqlite3
from collections.abc import Iterable, Iterator

import numpy as np
import orjson

from infra.kafka.changes import Changes
from pipeline.scoring.scorer import Subject


class Subjects:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(
            """
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -8000;
            CREATE TABLE states (id TEXT PRIMARY KEY, state BLOB);
            CREATE TABLE looks (id TEXT PRIMARY KEY, embedding BLOB, details BLOB);  -- NULL once withdrawn
            """
        )

    def state(self, article_id: str) -> bytes | None:
        row = self._db.execute("SELECT state FROM states WHERE id = ?", (article_id,)).fetchone()
        return row[0] if row else None

    def put_states(self, states: Iterable[tuple[str, bytes | None]]) -> None:
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO states VALUES (?, ?)", states)

    def put_embeddings(self, changes: Changes) -> None:
        rows: list[tuple[str, bytes | None, bytes | None]] = [
            (
                each.article_id,
                np.array(each.embedding, np.float32).tobytes(),
                orjson.dumps([each.attributes, each.source]),
            )
            for each in changes.records
        ]
        rows += [(article_id, None, None) for article_id in changes.withdrawn]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO looks VALUES (?, ?, ?)", rows)

    def ids(self) -> Iterator[str]:
        return (row[0] for row in self._db.execute("SELECT id FROM states UNION SELECT id FROM looks"))

    def get(self, article_id: str) -> Subject | None:
        """None for an article that is withdrawn, or of which nothing is known."""
        query = "SELECT embedding, details FROM looks WHERE id = ?"
        state, look = self.state(article_id), self._db.execute(query, (article_id,)).fetchone()
        if look is None:
            return None if state is None else Subject(article_id, state, None, {})
        if look[0] is None:
            return None
        return Subject(article_id, state, np.frombuffer(look[0], np.float32), *orjson.loads(look[1]))
