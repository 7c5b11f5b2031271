from types import SimpleNamespace

import numpy as np

from consumers.verify.lake import ArticleTable
from infra.kafka import groups
from schemas import tables
from schemas.records import Embedding, Tag

STAMP = f"{0:017d}-0000-{0:016d}"
PLAIN = Embedding(
    article_id="a",
    origin=STAMP,
    revision=STAMP,
    photos=["p"],
    model_version="v",
    embedding=np.eye(128)[0].tolist(),
)
CHANGES = [
    {},
    {"embedding": np.eye(128)[127].tolist()},
    {"title": ""},
    {"price": 0.0},
    {"eans": ["1"]},
    {"photos": ["p", "q"]},
    {"attributes": {"colour": []}},
    {"attributes": {"colour": ["red"]}},
    {"attributes": {"colour": ["red", "blue"]}},
    {"attributes": {"colour": ["red"], "blue": []}},
    {"tags": [Tag(name="colour", value="red", confidence=0.5)]},
    {"tags": [Tag(name="colour", value="red", confidence=0.6)]},
]


def test_a_rows_digest_tells_every_nested_change_and_does_not_depend_on_its_neighbours(settings):
    table = ArticleTable(SimpleNamespace(settings=settings), groups.lake("v"), tables.EMBEDDINGS)
    records = [PLAIN.model_copy(update=change) for change in CHANGES]
    together = table.listed(records)["digest"].to_list()
    assert len(set(together)) == len(CHANGES)
    assert together == [table.listed([record])["digest"].item() for record in records]
    assert table.listed([]).is_empty()
