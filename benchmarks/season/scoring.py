"""`season fit` and `season show` without the servers around them. The benchmark and the tests share it."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from consumers.season.fit import fit
from consumers.season.scorer import SeasonScorer
from pipeline.scoring.scorer import Event, Subject
from schemas import tables
from schemas.season import SeasonScore

# An article's id to its embedding and attributes.
Looks = Mapping[str, tuple[NDArray[np.float32], dict[str, list[str]]]]


def embeddings_table(looks: Looks) -> pa.Table:
    rows = [
        {"article_id": each, "model_version": "starter", "embedding": vector, "attributes": attributes}
        for each, (vector, attributes) in looks.items()
    ]
    return pa.Table.from_pylist(rows, tables.EMBEDDINGS.schema)


def subjects(feedback: pl.DataFrame, looks: Looks, ids: Sequence[str]) -> list[Subject]:
    events: dict[str, list[Event]] = {each: [] for each in ids}
    wanted = feedback.filter(pl.col("article_id").is_in(ids))
    for each, *event in wanted.select("article_id", "occurred_at", "kind", "quantity", fit=None).iter_rows():
        events[each].append(Event(*event))
    return [
        Subject(each, SeasonScorer().count(None, events[each]), *looks.get(each, (None, {}))) for each in ids
    ]


def scores(feedback: pl.DataFrame, looks: Looks, ids: Sequence[str]) -> list[SeasonScore]:
    scorer = SeasonScorer()
    fitted = scorer.load(fit(feedback, embeddings_table(looks)).to_bytes())
    return scorer.score(fitted, "starter", subjects(feedback, looks, ids))
