"""Scores made from the lake's feedback and embeddings. They equal the stream's, and wait for no service."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from infra.chunks import chunks
from infra.kafka.cluster import Kafka
from infra.kafka.reading import records_of
from infra.settings import Settings
from infra.stores.catalogue import vectors_of
from infra.stores.lake import of_version, read_table, sql_text
from pipeline.scoring.fits import LiveFit
from pipeline.scoring.scorer import Event, Scorer, Subject
from schemas import tables, topics

IDS_IN_A_PREDICATE = 100


def score_now(
    kafka: Kafka, scorer: Scorer[Any], live: LiveFit, version: str, article_ids: Sequence[str]
) -> Iterator[tuple[str, BaseModel]]:
    """Leaves out the articles that are withdrawn, or of which nothing is known."""
    settings = kafka.settings
    embedded = _rows(settings, tables.EMBEDDINGS, ["attributes", "source", "embedding"], article_ids, version)
    states = _states(scorer, _rows(settings, tables.FEEDBACK, Event._fields, article_ids))
    details = zip(*embedded.drop_columns("embedding").to_pydict().values(), vectors_of(embedded), strict=True)
    subjects = [
        Subject(article_id, states.pop(article_id, None), vector, dict(attributes or ()), source)
        for article_id, attributes, source, vector in details
    ]
    subjects += [
        Subject(each, states[each], None, {}) for each in states.keys() - _withdrawn(kafka, set(states))
    ]
    for chunk in chunks(filter(live.applies_to, subjects)):
        yield from zip(
            (each.article_id for each in chunk), scorer.score(live.fit, version, chunk), strict=True
        )


def _rows(
    settings: Settings,
    table: tables.Table,
    columns: Sequence[str],
    article_ids: Sequence[str],
    version: str | None = None,
) -> pa.Table:
    few = len(article_ids) <= IDS_IN_A_PREDICATE
    conditions = [
        of_version(version),
        f"article_id IN ({', '.join(map(sql_text, article_ids))})" if few else None,
    ]
    rows = read_table(
        settings, table, ["article_id", *columns], " AND ".join(filter(None, conditions)) or None
    )
    return rows.filter(pc.is_in(rows["article_id"], pa.array(article_ids, pa.string())))


def _states(scorer: Scorer[Any], feedback: pa.Table) -> dict[str, bytes]:
    states: dict[str, bytes | None] = {}
    for part in pl.DataFrame(feedback).sort("article_id").iter_slices(50_000):
        for article_id, rows in groupby(part.rows(), itemgetter(0)):
            states[article_id] = scorer.count(states.get(article_id), [Event._make(row[1:]) for row in rows])
    return {article_id: state for article_id, state in states.items() if state is not None}


def _withdrawn(kafka: Kafka, article_ids: set[str]) -> set[str]:
    """The lake cannot tell these from the articles that were never onboarded."""
    gone = {record.key: record.value is None for record in records_of(kafka, topics.ARTICLES, article_ids)}
    return {article_id for article_id in gone if gone[article_id]}
