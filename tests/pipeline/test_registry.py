import shutil
from functools import partial

import orjson
import pytest

from infra.errors import FashionDNAError
from infra.stores.objects import Objects
from pipeline.promotion.requests import check_quality
from pipeline.registry import check_name_is_free, list_models, open_model, publish_model


@pytest.fixture
def published(settings, tmp_path):
    """The starter's files under another name, and settings with an empty cache."""
    folder = shutil.copytree(open_model(settings, "starter").path, tmp_path / "model")
    stored = orjson.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_bytes(orjson.dumps(stored | {"version": "v1.0"}))
    (folder / "metrics.json").write_text('{"summary": {"map": 0.5}}')
    publish_model(settings, folder)
    return folder, settings.model_copy(update={"cache": tmp_path / "cache"})


def test_a_version_comes_back_whole_and_can_never_be_replaced(published):
    folder, settings = published
    model = open_model(settings, "v1.0")
    assert {path.name: path.read_bytes() for path in model.path.iterdir()} == {
        path.name: path.read_bytes() for path in folder.iterdir()
    }
    assert [(each.version, each.summary) for each in list_models(settings)] == [("v1.0", {"map": 0.5})]
    with pytest.raises(FashionDNAError, match="already exists"):
        publish_model(settings, folder)
    for name in ("V1_0", "Starter", "../up", "it's", "", "v2\n"):
        with pytest.raises(FashionDNAError):
            check_name_is_free(settings, name)


def test_a_damaged_file_is_refused(published):
    _, settings = published
    max((settings.home / "store/models/files").iterdir(), key=lambda path: path.stat().st_size).write_bytes(
        b"cut"
    )
    with pytest.raises(FashionDNAError, match=r"weights\.safetensors of model v1\.0 is missing or damaged"):
        open_model(settings, "v1.0")


def test_a_damaged_manifest_is_named(settings):
    Objects(settings).put("models/manifests/v2.json", b"")
    for read in (list_models, partial(open_model, version="v2")):
        with pytest.raises(FashionDNAError, match=r"v2\.json in the object store is damaged"):
            read(settings.model_copy(update={"cache": settings.home / "cache"}))


def test_promotion_allows_a_loss_of_one_point_and_no_more(settings):
    assert check_quality(settings, "starter", "starter", lambda *_: (0.795, 0.80)) == (0.795, 0.80)
    with pytest.raises(FashionDNAError, match=r"mAP 0\.785 against 0\.800"):
        check_quality(settings, "starter", "starter", lambda *_: (0.785, 0.80))
