import json
from dataclasses import replace

import pytest
import torch

from benchmarks.seeded import seeded_model
from infra.errors import FashionDNAError
from pipeline.model.folder import SPEC_FILE, WEIGHTS_FILE, Model
from pipeline.model.spec import Spec
from pipeline.model.weights import load_encoder, save_model

TINY = Spec("convnext_atto", depths=(1, 1, 1, 1), width=32, height=64)


@pytest.fixture
def model(tmp_path):
    return seeded_model(TINY, tmp_path / "model")


def test_a_saved_model_opens_as_itself(model):
    assert Model.open(model.path) == model
    assert {path.suffix for path in model.path.iterdir()} == {".json", ".safetensors"}


def test_the_fingerprint_follows_weights_and_preprocessing_but_not_the_name(model, tmp_path):
    encoder = load_encoder(model)
    assert save_model(encoder, "renamed", tmp_path / "a").fingerprint == model.fingerprint
    encoder.spec = replace(TINY, mean=(0.5, 0.5, 0.5))
    assert save_model(encoder, model.version, tmp_path / "b").fingerprint != model.fingerprint
    encoder.spec = TINY
    with torch.no_grad():
        encoder.fusion.compress.bias[0] += 1
    assert save_model(encoder, model.version, tmp_path / "c").fingerprint != model.fingerprint


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda data: data[:-4] + b"1234", "damaged"), (lambda data: data[:999], "Cannot read")],
)
def test_damaged_weights_are_refused(model, damage, message):
    weights = model.path / WEIGHTS_FILE
    weights.write_bytes(damage(weights.read_bytes()))
    with pytest.raises(FashionDNAError, match=message):
        load_encoder(model)


def test_a_later_format_is_refused_by_number(model):
    spec = model.path / SPEC_FILE
    spec.write_text(json.dumps(json.loads(spec.read_text()) | {"format": 99}))
    with pytest.raises(FashionDNAError, match="format 99"):
        Model.open(model.path)


@pytest.mark.parametrize("content", [None, "", "[]", "{}"])
def test_a_folder_that_holds_no_model_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / SPEC_FILE).write_text(content)
    with pytest.raises(FashionDNAError, match="not a model folder"):
        Model.open(tmp_path)
