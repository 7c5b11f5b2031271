import json
import pickle
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from infra.errors import FashionDNAError
from pipeline.photos.decode import PhotoError
from trainer.console import Console
from trainer.data.augment import alter
from trainer.data.features import Views, extract
from trainer.data.splits import Split, style_position
from trainer.data.street import read_pairs, street_rendition
from trainer.learning.batches import CachedFeatures, labels_to_learn
from trainer.learning.contests import Contests
from trainer.learning.sampling import Schedule, two_sets
from trainer.options import Options


def jpeg(image):
    encoded = BytesIO()
    image.save(encoded, "JPEG", quality=95)
    return encoded.getvalue()


def known_values(corpus, article):
    labels = corpus.labels
    return {labels.values[label] for label in np.flatnonzero(labels.known(np.array([article]))[0])}


def test_records_that_share_an_ean_are_one_article_across_sources(corpus_of):
    corpus = corpus_of(
        [
            {"source": "a", "eans": ["0036000291452"], "attributes": {"colour": "Red"}},
            {"source": "a", "eans": ["0"]},
            {"source": "b", "eans": ["036000291452", "4006381333931"], "photos": 2},
            {"source": "b", "eans": ["0", "n/a"]},
            {"source": "c", "eans": ["4006381333931"], "attributes": {"fabric": "silk"}},
        ]
    )
    assert len(corpus) == 3
    assert [corpus.sources[source] for source in corpus.source[corpus.photos_of(0)]] == ["a", "b", "b", "c"]
    assert {corpus.labels.values[label] for label in corpus.labels.given[[0]].indices} == {"Red", "silk"}


def test_a_placeholder_ean_joins_nothing(corpus_of):
    assert len(corpus_of([{"eans": ["1234567890128"]}] * 101)) == 101


def test_no_style_is_in_two_splits_even_through_an_ean(corpus_of):
    records = [{"style_id": f"S{n // 3}", "eans": [str(n + 1)]} for n in range(300)]
    records += [
        {"style_id": f"T{n // 2}", "eans": [] if n % 2 else [str(n // 2 * 3 + 1)]} for n in range(200)
    ]
    corpus = corpus_of(records)
    splits = {}
    for article in range(len(corpus)):
        splits.setdefault(corpus.details(article).style_id[1:], set()).add(corpus.split[article])
    assert all(len(each) == 1 for each in splits.values())
    assert set().union(*splits.values()) == set(Split)


def test_what_is_held_out_does_not_depend_on_the_rest_of_the_catalogue(corpus_of):
    records = [{"style_id": f"S{n}"} for n in range(400)]
    whole, part = corpus_of(records), corpus_of(records[:199:-1])
    assert part.split.tolist() == whole.split[:199:-1].tolist()
    assert style_position("abc") == 0xBA7816BF8F01CFEA / 2**64  # versions already published rely on it


def test_a_label_is_unknown_where_its_source_never_gives_it_or_omits_the_attribute(corpus_of):
    corpus = corpus_of(
        [
            {"source": "a", "attributes": {"colour": "Red", "brand": "Acme"}},
            {"source": "a", "attributes": {"colour": "Blue"}},
            {"source": "b", "attributes": {"Colour": ["teal", "RED "]}},
            {"source": "b"},
        ]
    )
    assert known_values(corpus, 0) == {"Red", "Blue", "Acme"}
    assert known_values(corpus, 1) == {"Red", "Blue"}
    assert known_values(corpus, 2) == {"Red", "teal"}
    assert known_values(corpus, 3) == set()


def test_labels_come_from_the_training_styles_and_need_two_of_them(corpus_of):
    held_out = [name for name in map(str, range(100)) if style_position(name) < 0.25][:2]
    trained = [name for name in map(str, range(100)) if style_position(name) > 0.25][:2]
    records = [{"style_id": name, "attributes": {"a": "held out"}} for name in held_out]
    records += [{"style_id": name, "attributes": {"a": ["shared", f"only {name}"]}} for name in trained * 2]
    assert labels_to_learn(corpus_of(records)).values == ["shared"]


def test_the_two_photo_sets_are_disjoint_and_a_street_photo_stands_alone(corpus_of):
    corpus, chance = corpus_of([{"photos": 6}, {"photos": 2, "street": 3}, {}]), np.random.default_rng(0)
    drawn = [two_sets(corpus, 0, chance) for _ in range(100)]
    assert not any(set(first) & set(second) for first, second in drawn)
    assert {len(first) for first, _ in drawn} == {1, 2, 3}
    for _ in range(50):
        street = [each for each in two_sets(corpus, 1, chance) if corpus.is_street[each].any()]
        assert [len(each) for each in street] == [1]
    assert [each.tolist() for each in two_sets(corpus, 2, chance)] == [[11], [11]]


def test_an_epoch_shares_out_every_training_article_and_no_other(corpus_of):
    corpus = corpus_of([{"style_id": f"S{n // 3}"} for n in range(600)])
    schedule = Schedule(corpus, Options(batch_size=16, processes=2))
    seen = [
        schedule.articles(step, process) for step in range(schedule.steps_per_epoch) for process in (0, 1)
    ]
    assert sorted(np.concatenate(seen)) == corpus.articles(Split.TRAIN).tolist()
    assert max(map(len, seen)) <= 16
    assert schedule.articles(schedule.steps_per_epoch, 0).tolist() != seen[0].tolist()


def test_sources_contest_only_the_kinds_that_they_share_and_weigh_the_same(corpus_of):
    counts = {("a", "Dresses"): 60, ("b", "long dress"): 20, ("a", "Shoes"): 30}
    corpus = corpus_of(
        [
            {"source": source, "attributes": {"category": kind}}
            for (source, kind), n in counts.items()
            for _ in range(n)
        ]
    )
    contests, trained = Contests.of(corpus), corpus.articles(Split.TRAIN)
    assert set(contests.kind) == {corpus.kinds.index("dress")}
    answers, weights = contests.targets(corpus.kind[trained], corpus.main_source[trained])
    assert (answers * weights).sum(0) == pytest.approx(((1 - answers) * weights).sum(0))


def test_altering_is_seeded_and_keeps_the_colourway():
    photo = jpeg(Image.new("RGB", (300, 400), (40, 60, 140)))
    altered = [alter(photo, np.random.default_rng(seed)) for seed in range(40)]
    assert alter(photo, np.random.default_rng(0)) == altered[0]
    assert len(set(altered)) == 40
    hues = [
        np.median(np.asarray(Image.open(BytesIO(each)).convert("HSV"))[..., 0]) for each in (photo, *altered)
    ]
    assert np.abs(np.array(hues) - hues[0]).max() <= 5


@pytest.mark.parametrize("size", [(1, 1), (512, 1), (2, 512)])
def test_altering_takes_any_shape(size):
    for seed in range(20):
        assert Image.open(BytesIO(alter(jpeg(Image.new("RGB", size)), np.random.default_rng(seed)))).width


def test_a_street_photo_is_cut_to_its_box(tmp_path):
    photo = Image.new("RGB", (200, 300), "white")
    photo.paste("blue", (50, 100, 150, 180))
    (tmp_path / "pairs.csv").write_text(
        "photo,article_id,x,y,width,height\na.jpg,1,50,100,100,80\nb.jpg,2,,,,\n"
    )
    boxes = [{"image_id": 7, "bbox": [0, 0, 5, 5]}, {"image_id": 7, "bbox": [1, 2, 30, 40]}]
    (tmp_path / "boxes.json").write_text(
        json.dumps({"images": [{"id": 7, "file_name": "b.jpg"}], "annotations": boxes})
    )
    pairs = read_pairs(tmp_path / "pairs.csv", tmp_path / "boxes.json")
    assert pairs["2"][0].box == (1, 2, 30, 40)
    cut = Image.open(BytesIO(street_rendition(jpeg(photo), pairs["1"][0].box)))
    assert cut.size == (100, 80)
    assert np.asarray(cut)[..., 0].mean() < 15
    with pytest.raises(PhotoError, match="outside the photo"):
        street_rendition(jpeg(photo), (400, 0, 10, 10))
    with pytest.raises(FashionDNAError, match="not a COCO file"):
        read_pairs(tmp_path / "pairs.csv", tmp_path / "pairs.csv")


def test_extraction_carries_on_from_where_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("trainer.data.features.SAVE_SECONDS", -1)
    asked = []

    class Engine:
        batch_size, lanes, fails_at = 2, 1, 6

        def encode(self, photos):
            if photos[0][0] == self.fails_at:
                raise KeyboardInterrupt
            asked.extend(photo[0] for photo in photos)
            return [np.full(3, photo[0], np.float32) for photo in photos]

    arguments = Views(9, lambda row: bytes([row])), Engine(), tmp_path / "features.npy", "", Console()
    with pytest.raises(KeyboardInterrupt):
        extract(*arguments)
    Engine.fails_at = None
    asked.clear()
    assert extract(*arguments)[:, 0].tolist() == list(range(9))
    assert asked == [6, 7, 8]


def test_cached_features_go_to_another_process_as_their_paths(tmp_path):
    np.save(path := tmp_path / "features.npy", np.ones((100, 1000), np.float32))
    cached = CachedFeatures(path, path, np.arange(100))
    assert cached.read(np.arange(2), np.array([True, False]), np.random.default_rng(0)).sum() == 2000
    assert len(pickle.dumps(cached)) < 4000
