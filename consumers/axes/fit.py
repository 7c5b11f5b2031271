"""Learning every axis again from the lake, for a version that is about to go live."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from consumers.axes.axis import Conditions
from consumers.axes.direction import Vectors
from consumers.axes.store import Axes
from infra.settings import Settings
from infra.stores.catalogue import read_articles, vectors_of
from infra.stores.objects import Objects

OWN_FIELDS = ("source", "style_id")


def refit(settings: Settings, version: str) -> bytes:
    articles = read_articles(settings, version, [*OWN_FIELDS, "attributes", "embedding"])

    def select(conditions: Conditions) -> tuple[list[str], Vectors]:
        meets = np.ones(len(articles), bool)
        for name in {name for name, _ in conditions}:
            meets &= _has(articles, name, [value for other, value in conditions if other == name])
        chosen = articles.select(["article_id", "embedding"]).filter(meets)
        return chosen["article_id"].to_pylist(), vectors_of(chosen)

    return Axes(Objects(settings), version, select).fit()


def _has(articles: pa.Table, name: str, values: list[str]) -> NDArray[np.bool_]:
    wanted = pa.array(values, pa.string())
    if name in OWN_FIELDS:
        return np.asarray(pc.is_in(articles[name], wanted), bool)
    lists = pc.map_lookup(articles["attributes"].combine_chunks(), pa.scalar(name), "first")
    rows = pc.list_parent_indices(lists).filter(pc.is_in(pc.list_flatten(lists), wanted))
    return np.isin(np.arange(len(articles)), rows)
