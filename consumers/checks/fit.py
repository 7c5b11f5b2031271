"""Fitting the tag checks on the lake's articles."""

from collections.abc import Iterator

import pyarrow as pa

from consumers.checks.labelled import Labelled
from consumers.checks.learning import learn_looks
from consumers.checks.verdicts import Verdicts
from infra.kafka.cluster import Kafka
from infra.settings import Settings
from infra.stores.catalogue import read_articles, vectors_of
from schemas.records import Tag

ROWS_AT_ONCE = 2048


def read_lake(settings: Settings, version: str) -> pa.Table:
    return read_articles(
        settings, version, ["title", "style_id", "source", "attributes", "tags", "embedding"]
    )


def labelled(articles: pa.Table, verdicts: Verdicts) -> Iterator[Labelled]:
    for start in range(0, len(articles), ROWS_AT_ONCE):
        some = articles.slice(start, ROWS_AT_ONCE)
        for row, vector in zip(some.drop_columns("embedding").to_pylist(), vectors_of(some), strict=True):
            attributes, tags = dict(row["attributes"] or ()), [Tag(**tag) for tag in row["tags"] or ()]
            yield Labelled.of(row | {"attributes": attributes, "tags": tags, "embedding": vector}, verdicts)


def refit(settings: Settings, version: str) -> bytes:
    """Staff's corrections count in place of the shop's values."""
    kafka = Kafka(settings)
    with kafka.reachable():
        verdicts = Verdicts.read(kafka)
    return learn_looks(labelled(read_lake(settings, version), verdicts)).to_bytes()
