"""The embedded articles as columns, for the jobs that fit something on them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from infra.settings import Settings
from infra.stores.lake import of_version, read_table
from schemas import tables
from schemas.records import DIMENSIONS


def read_articles(settings: Settings, version: str, columns: Sequence[str]) -> pa.Table:
    """One model version's rows, in order of `article_id`, which is always among the columns."""
    columns = list(dict.fromkeys(["article_id", *columns]))
    return read_table(settings, tables.EMBEDDINGS, columns, of_version(version)).sort_by("article_id")


def vectors_of(articles: pa.Table) -> NDArray[np.float32]:
    """[articles, 128]"""
    return np.asarray(articles["embedding"].combine_chunks().flatten(), np.float32).reshape(-1, DIMENSIONS)
