from datetime import UTC, datetime

import pytest

from schemas.decisions import Decision
from schemas.events import ArticleDetails
from trainer.data.corpus import Corpus
from trainer.data.decisions import with_decisions
from trainer.data.pack import Record, write_pack


@pytest.fixture
def decided(tmp_path):
    def build(records, decisions):
        records = (
            Record("shop", ArticleDetails(article_id=name, **details), [b"photo"], [])
            for name, details in records.items()
        )
        write_pack(with_decisions(records, decisions), tmp_path)
        return Corpus.open(tmp_path)

    return build


def tag(article_id, name, verdict="corrected", **details):
    return Decision(kind="tag", subject=[article_id, name], verdict=verdict, details=details)


def pair(first, second, verdict, **more):
    return Decision(kind="duplicate", subject=[first, second], verdict=verdict, **more)


def test_a_decided_value_replaces_the_shops_until_the_shop_writes_another(decided):
    corpus = decided(
        {name: {"attributes": {"Colour": "red"}} for name in "ABCDEF"},
        [
            tag("A", "colour", values=["blue", "white"], claimed=["red"]),
            tag("B", "fit", "confirmed", values=["slim"]),
            tag("C", "Colour", values=[]),
            tag("D", "Colour", values=["blue"], claimed=["green"]),
            tag("E", "Colour", values="not a list"),
            tag("withdrawn", "Colour", values=["blue"]),
        ],
    )
    labels = [
        {corpus.labels.values[label] for label in row.nonzero()[0]} for row in corpus.labels.given.toarray()
    ]
    assert labels == [{"blue", "white"}, {"red", "slim"}, set(), {"red"}, {"red"}, {"red"}]


def test_same_joins_articles_and_their_styles_and_different_parts_those_of_one_ean(decided):
    records = {"A": {"style_id": "S"}, "B": {"eans": ["11"]}, "C": {"eans": ["11"]}, "D": {"style_id": "S"}}
    records |= {"E": {"eans": ["22"]}, "F": {"eans": ["22"]}}
    decisions = [pair("B", "A", "same"), pair("F", "E", "different"), pair("D", "withdrawn", "same")]
    corpus = decided(
        records, [*decisions, pair("E", "F", "same", decided_at=datetime(2020, 1, 1, tzinfo=UTC))]
    )
    assert [corpus.details(article).article_id for article in range(len(corpus))] == ["A", "D", "E", "F"]
    assert len(corpus.photos_of(0)) == 3
    assert corpus.style.tolist() == [0, 0, 1, 2]
