from collections import Counter

from infra.catalog import read_catalog
from producers.sample_shop import draw_shop


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.rglob("*.*")}


def test_the_shop_is_a_valid_catalogue_of_distinct_photos(tmp_path):
    events = list(read_catalog(draw_shop(tmp_path)))
    assert len({event.article_id for event in events}) == 48
    assert len(set(contents(tmp_path / "images").values())) == 96
    assert {image for event in events for image in event.images} == set(map(str, tmp_path.glob("images/*")))
    assert set(Counter(event.style_id for event in events).values()) == {3}
    assert len({event.attributes["category"][0] for event in events}) == 8
    assert {event.source for event in events} == {"drawn-sample"}


def test_the_seed_alone_decides_what_is_drawn(tmp_path):
    first, again, other = (
        contents(draw_shop(tmp_path / name, 4, seed).parent) for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first == again
    assert not set(first.values()) & set(other.values())
