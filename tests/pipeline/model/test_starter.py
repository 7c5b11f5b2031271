"""The starter as users get it, on this machine's default engine."""

import subprocess
import sys
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import torch
from PIL import ExifTags, Image
from platformdirs import user_cache_path

from benchmarks.quality import cosines, embed_photos, read_tasks
from benchmarks.seeded import drawn_photos
from infra.errors import FashionDNAError
from pipeline.embedder import Embedder
from pipeline.model.starter import STARTER_FINGERPRINT, starter_model
from pipeline.model.starter_build import build_starter
from pipeline.model.weights import load_encoder
from pipeline.photos.decode import make_rendition

CACHE = user_cache_path("fashiondna")
PUBLISHED = [[-0.083, 0.008, 0.261, -0.148], [-0.033, 0.078, 0.046, -0.003], [-0.027, 0.145, 0.03, 0.165]]


@pytest.fixture(scope="module")
def embedder():
    return Embedder(starter_model(CACHE), None, CACHE)


@pytest.fixture(scope="module")
def tasks(shared_data):
    return read_tasks(shared_data)


@pytest.fixture(scope="module")
def vectors(embedder, tasks):
    return embed_photos(embedder, sorted({photo for task in tasks for photo in task.photos()}))


def test_the_quality_targets_are_met(tasks, vectors):
    for task in tasks:
        hits = task.hits(vectors)
        assert min(hits.mean(), hits[task.held_out].mean()) >= task.target, task.name


def test_the_default_engine_agrees_with_the_reference(embedder, tasks, vectors):
    uncalibrated = sorted({photo for task in tasks[1:] for photo in task.photos()})[::20]
    reference = embed_photos(Embedder(embedder.model, "reference", CACHE), uncalibrated)
    agreement = cosines(vectors, reference, uncalibrated)
    assert agreement.mean() >= 0.995 and agreement.min() >= 0.98


def test_an_original_and_its_rendition_embed_alike(embedder, shared_data):
    photos = sorted((shared_data / "full-size").rglob("*.jpg"))
    originals, renditions = embed_photos(embedder, photos), embed_photos(embedder, photos, make_rendition)
    assert cosines(originals, renditions, photos).min() >= 0.99


@pytest.mark.parametrize(
    ("kind", "mode", "orientation"),
    [
        *(("JPEG", "RGB", orientation) for orientation in range(2, 9)),
        *((kind, "RGB", 1) for kind in ("PNG", "WEBP", "AVIF", "HEIF", "GIF")),
        ("JPEG", "CMYK", 1),
        ("PNG", "RGBA", 1),
    ],
)
def test_one_picture_embeds_alike_in_each_format_and_orientation(
    embedder, shared_data, kind, mode, orientation
):
    pillow_heif.register_heif_opener()
    # What a camera stores so that each EXIF orientation shows upright.
    stored = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}
    for path in sorted((shared_data / "myntra").rglob("*.jpg"))[::300]:
        photo, saved, exif = Image.open(path).convert(mode), BytesIO(), Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        turned = photo.transpose(stored[orientation]) if orientation > 1 else photo
        turned.save(saved, kind, quality=90, exif=exif.tobytes())
        clean, other = embedder.embed([[path.read_bytes()], [saved.getvalue()]])
        assert clean @ other >= 0.98


def test_the_code_still_builds_the_published_starter(embedder, tmp_path):
    rebuilt = build_starter(tmp_path)
    assert rebuilt.fingerprint == embedder.model.fingerprint == STARTER_FINGERPRINT
    # The fingerprint cannot see a change to the code of preprocessing or of the network. These numbers can.
    np.testing.assert_allclose(rebuilt.golden()[1][:, [0, 1, 98, 99]], PUBLISHED, atol=0.01)


def test_training_can_move_every_layer_of_the_head(embedder):
    fusion = load_encoder(embedder.model).fusion
    features = torch.randn(4, 2, fusion.form.in_features + fusion.tint.in_features)
    optimiser = torch.optim.SGD(fusion.parameters(), 0.1)
    for _ in range(2):  # the first step wakes the layers that start at zero
        optimiser.zero_grad()
        fusion(features).sum().backward()
        optimiser.step()
    assert all(parameter.grad.any() for parameter in fusion.parameters())
    assert fusion.form.weight.grad.any(dim=1).all()


def test_a_warm_start_needs_no_torch_and_no_network(tmp_path):
    Embedder(starter_model(CACHE), "openvino", CACHE)
    (tmp_path / "photo.jpg").write_bytes(drawn_photos(1)[0])
    program = """
import sys
from io import BytesIO
from pathlib import Path
network = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and network.append(event))
from pipeline.embedder import Embedder
from pipeline.model.starter import starter_model
cache, photo = map(Path, sys.argv[1:])
(embedding,) = Embedder(starter_model(cache), "openvino", cache).embed([[photo.read_bytes()]])
print(len(embedding), network, [name for name in ("torch", "openvino_telemetry") if sys.modules.get(name)])
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program, CACHE, tmp_path / "photo.jpg"], text=True
    )
    assert output == "128 [] []\n"


def test_a_failed_download_names_the_backbone(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(
        FashionDNAError, match=r"^Cannot build the starter model: downloading timm/convnext_tiny"
    ):
        starter_model(tmp_path)
