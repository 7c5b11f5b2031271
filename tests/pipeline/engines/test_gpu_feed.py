"""The GPU engines' own logic, run on CPU tensors."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image

from benchmarks.seeded import drawn_photos
from pipeline.engines import gpu
from pipeline.engines.gpu_feed import Feed, is_rendition
from pipeline.engines.gpu_pixels import batch_to_pixels
from pipeline.engines.reference import ReferenceEngine
from pipeline.model.weights import load_encoder
from pipeline.photos.decode import PhotoError, make_rendition
from pipeline.photos.pixels import read_pixels, to_pixels

CPU = torch.device("cpu")
SIZE = (160, 224)
PHOTOS = drawn_photos(9)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torchvision")


def saved(photo, kind="JPEG", **options):
    encoded = io.BytesIO()
    photo.save(encoded, kind, **options)
    return encoded.getvalue()


def opened(photo):
    return Image.open(io.BytesIO(photo))


def test_a_batch_of_mixed_sizes_gets_the_pixels_that_pillow_gives():
    photo = opened(PHOTOS[0])
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 512, 3), np.uint8))
    photos = [photo, photo.resize((512, 200)), photo.resize((40, 50)), photo.crop((150, 0, 384, 300)), noise]
    batch = batch_to_pixels([torch.tensor(np.asarray(each)).permute(2, 0, 1) for each in photos], SIZE)
    for ours, each in zip(batch.numpy(), photos, strict=True):
        difference = np.abs(ours.astype(int) - to_pixels(each, SIZE))
        assert difference.mean() < 0.2 and difference.max() <= 8


def test_only_plain_small_jpegs_go_to_the_hardware_decoder():
    photo = opened(PHOTOS[0])
    turned = Image.Exif()
    turned[0x0112] = 6
    assert is_rendition(make_rendition(saved(photo.resize((900, 1200)), "PNG")))
    assert is_rendition(PHOTOS[0])
    others = [
        saved(photo, progressive=True),
        saved(photo, exif=turned),
        saved(photo, icc_profile=b"profile"),
        saved(photo.convert("L")),
        saved(photo.convert("CMYK")),
        saved(photo.resize((400, 513))),
        saved(photo, "PNG"),
        PHOTOS[0][:-100],
        b"",
    ]
    assert not any(map(is_rendition, others))


def test_a_batch_that_the_decoder_refuses_loses_only_its_bad_photo():
    headless = PHOTOS[1][:177] + b"\xff\xd9"
    assert is_rendition(headless)
    with pytest.warns(UserWarning, match="CPU decodes"):
        pixels, errors = Feed(SIZE, CPU).read([PHOTOS[0], headless, PHOTOS[2]])
    assert list(errors) == [1]
    np.testing.assert_array_equal(pixels[2], read_pixels(PHOTOS[2], SIZE))


def test_padded_mixed_and_concurrent_batches_match_the_reference(tiny, monkeypatch):
    monkeypatch.setattr(gpu, "BATCH_SIZES", (2, 6))
    monkeypatch.setattr("pipeline.engines.gpu_feed.RESIZED_AT_ONCE", 2)
    encoder, reference = load_encoder(tiny), ReferenceEngine(tiny)
    engine = gpu.GpuEngine(encoder, lambda pixels: lambda: encoder.photo(pixels), CPU)
    png = saved(opened(PHOTOS[8]), "PNG")
    batches = [PHOTOS[:6], [PHOTOS[6], b"junk", png, PHOTOS[7]], PHOTOS[3:4], [b"junk"], PHOTOS[:3]]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(engine.encode, batches))
    for batch, result in zip(batches, results, strict=True):
        for ours, expected in zip(result, reference.encode(batch), strict=True):
            if isinstance(expected, PhotoError):
                assert str(ours) == str(expected)
            else:
                assert engine.fuse(ours[None, None])[0] @ reference.fuse(expected[None, None])[0] > 0.998
