from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import numpy as np
import pytest

from benchmarks.seeded import drawn_photos, seeded_model
from infra.errors import FashionDNAError
from pipeline.embedder import Embedder
from pipeline.engines.reference import ReferenceEngine
from pipeline.model.spec import Spec
from pipeline.photos.decode import PhotoError

A, B, C, *OTHERS = drawn_photos(20)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    spec = Spec("convnext_atto", depths=(1, 1, 1, 1), width=32, height=64)
    return seeded_model(spec, tmp_path_factory.mktemp("model"))


@pytest.fixture
def embedder(model, tmp_path):
    return Embedder(model, "reference", tmp_path)


@pytest.fixture
def encoded(embedder, monkeypatch):
    """Every photo that reaches the engine."""
    photos, encode = [], ReferenceEngine.encode
    monkeypatch.setattr(
        ReferenceEngine, "encode", lambda self, batch: photos.extend(batch) or encode(self, batch)
    )
    return photos


def test_photo_order_and_neighbours_in_the_batch_do_not_matter(embedder, model, tmp_path):
    (alone,) = Embedder(model, "reference", tmp_path).embed([[A, B, C]])
    other, among, _ = embedder.embed([[A], [C, A, B], OTHERS])
    np.testing.assert_allclose(among, alone, atol=1e-5)
    assert (alone.shape, alone.dtype) == ((128,), np.float32)
    assert np.linalg.norm(alone) == pytest.approx(1, abs=1e-5)
    assert not np.allclose(other, alone, atol=1e-3)


def test_a_bad_photo_fails_its_own_article_and_is_named(embedder):
    first, broken, empty, last = embedder.embed([[A], [B, A[:900], C], [], [B]])
    assert isinstance(broken, PhotoError) and str(broken).startswith("photo 2 of 3: ")
    assert isinstance(empty, PhotoError)
    np.testing.assert_allclose([first, last], embedder.embed([[A], [B]]), atol=1e-6)


def test_a_shared_photo_is_encoded_once(embedder, encoded):
    embedder.embed([[A, B], [A, C]])
    embedder.embed([[A]])
    assert sorted(encoded) == sorted([A, B, C])


def test_old_photos_are_forgotten_even_within_one_batch(embedder, encoded, monkeypatch):
    monkeypatch.setattr("pipeline.embedder.REMEMBERED_PHOTOS", 2)
    first, *_ = embedder.embed([[A], [B], [C]])
    np.testing.assert_allclose(embedder.embed([[A]])[0], first, atol=1e-5)
    assert encoded.count(A) == 2


def test_a_stream_keeps_its_order_and_reads_only_a_little_ahead(embedder):
    articles = [[photo, A][: 1 + number % 2] for number, photo in enumerate(OTHERS)]
    taken = []
    endless = (taken.append(article) or article for article in cycle(articles))
    results = list(islice(embedder.embed_stream(endless), 34))
    np.testing.assert_allclose(results, embedder.embed(articles * 2), atol=1e-5)
    assert len(taken) < 34 + 40


def test_a_stream_gives_each_article_the_features_of_its_own_photos(embedder):
    one, broken, two, other = embedder.encode_stream([[A], [A[:900]], [B, A], [B]])
    assert isinstance(broken, PhotoError)
    np.testing.assert_array_equal(two.features, [other.features[0], one.features[0]])
    np.testing.assert_allclose(two.embedding, embedder.embed([[A, B]])[0], atol=1e-6)


def test_threads_get_their_own_results(embedder):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda photo: embedder.embed([[photo, A]])[0], OTHERS))
    np.testing.assert_allclose(results, embedder.embed([[photo, A] for photo in OTHERS]), atol=1e-5)


def test_an_engine_failure_is_raised_and_not_remembered(embedder, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(ReferenceEngine, "encode", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            embedder.embed([[A]])
    assert embedder.embed([[A]])[0].shape == (128,)


@pytest.mark.parametrize(("value", "message"), [(1.0, "golden outputs"), (np.nan, "not finite")])
def test_an_engine_that_computes_nonsense_does_not_start(model, tmp_path, monkeypatch, value, message):
    encode = ReferenceEngine.encode
    monkeypatch.setattr(
        ReferenceEngine, "encode", lambda *given: [np.full_like(row, value) for row in encode(*given)]
    )
    with pytest.raises(FashionDNAError, match=message):
        Embedder(model, "reference", tmp_path)
