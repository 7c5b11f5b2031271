import random

import numpy as np
import pytest

from consumers.search.mirror import Mirror
from infra.errors import NotFoundError
from infra.kafka.changes import Changes
from schemas.records import Embedding

STAMP = f"{0:017}-0000-{0:016}"


def record(article_id, seed=0, **fields):
    vector = np.random.default_rng(seed).normal(size=128)
    vector = (vector / np.linalg.norm(vector)).astype(np.float32).tolist()
    given = {"origin": STAMP, "revision": STAMP, "photos": ["photos/a.jpg"], "model_version": "v"}
    return Embedding(article_id=article_id, embedding=vector, **given, **fields)


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path / "mirror.db", searchable=True)


def test_after_any_changes_and_a_restart_it_answers_as_a_plain_scan_does(mirror, tmp_path):
    rng, truth = random.Random(0), {}
    for turn in range(30):
        chosen = [f"a{number}" for number in rng.sample(range(1500), 150)]
        records = [
            record(
                key,
                rng.getrandbits(30),
                attributes={"colour": rng.choices("rgb", k=2), "size": rng.choice("sm")},
            )
            for key in chosen[rng.choice([0, 30, 150]) :]
        ]
        withdrawn = chosen[: len(chosen) - len(records)]
        mirror.apply(Changes(records, withdrawn), {0: turn})
        truth = {key: each for key, each in truth.items() if key not in withdrawn}
        truth |= {each.article_id: each for each in records}

    query = np.array(record("query", 7).embedding, np.float32)
    ranked = sorted(truth, key=lambda key: -(query @ truth[key].embedding))
    small = [key for key in ranked if truth[key].attributes["size"] == ["s"]]
    wanted = [key for key in small if set(truth[key].attributes["colour"]) & {"r", "g"}]
    conditions = [("colour", "r"), ("size", "s"), ("colour", "g")]
    for each in (mirror, Mirror(tmp_path / "mirror.db", searchable=True)):
        assert [hit.article_id for hit in each.nearest(query[None], 50)[0]] == ranked[:50]
        assert [hit.article_id for hit in each.nearest(query[None], 5000, conditions)[0]] == wanted
        total, page = each.find("", conditions, 5, 10)
        assert (total, [card.article_id for card in page]) == (len(wanted), sorted(wanted)[10:15])
        selected, firsts = each.select(conditions, project=lambda vectors: vectors[:, 0])
        assert (selected, firsts.tolist()) == (sorted(wanted), [truth[key].embedding[0] for key in selected])
        assert each.values()["size"]["s"] == len(small)
        assert each.article(ranked[0]) == truth[ranked[0]]
        assert each.positions() == {0: 29}


def test_a_catalogue_that_turns_over_takes_no_more_rows_than_it_has_articles(mirror):
    for season in range(5):
        article_ids = [f"{season}-{number}" for number in range(20)]
        mirror.apply(Changes([record(each, seed) for seed, each in enumerate(article_ids)]), {})
        assert mirror.nearest(mirror.vector(article_ids[3])[None], 1)[0][0].article_id == article_ids[3]
        mirror.apply(Changes(withdrawn=article_ids), {})
    assert mirror._matrix.empty_rows(21) == list(range(21))
    assert mirror._matrix._length == 20


def test_equal_scores_never_make_pages_overlap(mirror):
    mirror.apply(Changes([record(f"copy{number}") for number in range(40)]), {})
    whole = [hit.article_id for hit in mirror.similar("copy20", 39)]
    assert sorted(whole) == sorted({f"copy{number}" for number in range(40)} - {"copy20"})
    assert all([hit.article_id for hit in mirror.similar("copy20", k)] == whole[:k] for k in (1, 7, 30))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("d-10", ["d-10", "D-104"]),
        ("ETE rob", ["D-104"]),
        ("4006381333931", ["D-104"]),
        ("0012345678905", ["d-10"]),
        ("12345678905", ["d-10"]),
        ('" OR shirt NOT * (', []),
        ('"', []),
        ("***", ["***"]),
        ("ワンピース", ["d-10"]),
    ],
)
def test_text_finds_an_id_an_ean_or_a_title_and_is_never_a_query(mirror, text, found):
    records = [
        record("D-104", title="Robe d'été", eans=["4006381333931"]),
        record("d-10", title="Shirt ワンピース", eans=["0012345678905"]),
        record("***"),
    ]
    mirror.apply(Changes(records), {})
    assert [card.article_id for card in mirror.find(text, (), 10)[1]] == found


def test_a_withdrawn_article_is_nowhere(mirror):
    mirror.apply(Changes([record("a", title="Silk", source="shop")]), {})
    mirror.apply(Changes(withdrawn=["a", "never there"]), {})
    assert (mirror.find("silk", (), 10), mirror.values(), mirror.cards(["a"])) == ((0, []), {}, {})
    assert mirror.nearest(np.ones((1, 128), np.float32), 3) == [[]]
    with pytest.raises(NotFoundError, match="'a'"):
        mirror.similar("a", 3)
