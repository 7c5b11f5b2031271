import threading

import numpy as np
import pytest

from benchmarks.seeded import drawn_photos, seeded_model
from pipeline.engines import openvino
from pipeline.engines.reference import ReferenceEngine
from pipeline.model.colour import COLOUR_WIDTH
from pipeline.model.spec import Spec

PHOTOS = drawn_photos(6)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def features(engine):
    return np.array([engine.encode([photo])[0] for photo in PHOTOS])


def test_int8_uses_integer_kernels_and_stays_close_to_the_reference(tiny, cache):
    if openvino.best_precision(tiny) != "int8":
        pytest.skip("needs an x86 processor")
    ours, reference = features(openvino.load(tiny, cache)), features(ReferenceEngine(tiny))
    np.testing.assert_allclose(ours[:, -COLOUR_WIDTH:], reference[:, -COLOUR_WIDTH:], atol=1e-4)
    assert np.linalg.norm(ours - reference) < 0.05 * np.linalg.norm(reference - reference.mean(0))

    (graph,) = cache.rglob("photo.xml")
    compiled = openvino.ov.Core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    layers = [layer.get_rt_info() for layer in compiled.get_runtime_model().get_ops()]
    integer = [layer for layer in layers if layer["primitiveType"].astype(str).lower().endswith("i8")]
    assert (
        sum(layer["layerType"].astype(str) == "Convolution" for layer in integer) == 6
    )  # three blocks of four


def test_an_uncalibrated_model_of_another_family_runs_in_floats(tmp_path):
    model = seeded_model(
        Spec("convnextv2_atto", depths=(1, 1, 1, 1), width=64, height=64), tmp_path / "model"
    )
    engine, reference = openvino.load(model, tmp_path), ReferenceEngine(model)
    expected = features(reference)
    np.testing.assert_allclose(features(engine), expected, atol={"f32": 1e-3, "bf16": 0.2}[engine.precision])
    for photos in (1, 2, 6):
        articles = expected.reshape(-1, photos, expected.shape[1])
        np.testing.assert_allclose(engine.fuse(articles), reference.fuse(articles), atol=1e-5)


def test_the_first_inference_is_made_before_any_lane_can_race_for_it(tiny, cache, monkeypatch):
    callers, infer = [], openvino.ov.InferRequest.infer
    monkeypatch.setattr(
        openvino.ov.InferRequest,
        "infer",
        lambda *given: callers.append(threading.get_ident()) or infer(*given),
    )
    openvino.load(tiny, cache)
    assert callers == [threading.get_ident()] * 2
