import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageDraw, ImageFilter

from pipeline.photos.decode import PhotoError, decode_photo, make_rendition
from pipeline.photos.progressive import find_scans, without_unseen_scans
from schemas import limits

WHOLE = (10_000, 10_000)
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def picture(width=96, height=128):
    photo = Image.new("RGB", (width, height), (230, 225, 215))
    pen = ImageDraw.Draw(photo)
    pen.rectangle((0, 0, width // 2, height // 3), fill=(190, 50, 60))
    pen.ellipse((width // 2, height // 2, width, height), fill=(40, 70, 150))
    return photo.filter(ImageFilter.GaussianBlur(1))


def textured(width, height):
    grain = np.random.default_rng(0).integers(-24, 24, (height // 3, width // 3, 1)).repeat(3, 0).repeat(3, 1)
    return Image.fromarray((np.asarray(picture(width, height)) + grain).clip(0, 255).astype(np.uint8))


def saved(photo, kind="JPEG", **options):
    file = BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(photo).save(file, **options)
    else:
        photo.save(file, kind, **options)
    return file.getvalue()


def distance(one, other):
    assert (one.mode, one.size) == (other.mode, other.size)
    return np.abs(np.asarray(one, float) - np.asarray(other)).mean()


def turned(photo, orientation, kind, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return saved(photo.transpose(STORED_AS[orientation]), kind, exif=exif.tobytes(), **options)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP"])
def test_every_format_gives_the_same_picture(kind):
    assert distance(decode_photo(saved(picture(), kind), WHOLE), picture()) < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_out_upright(kind, orientation):
    assert distance(decode_photo(turned(picture(), orientation, kind), WHOLE), picture()) < 3


def test_cmyk_is_not_inverted():
    assert distance(decode_photo(saved(picture().convert("CMYK")), WHOLE), picture()) < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_not_clipped(kind):
    grey = Image.fromarray(np.array([[0, 0x4000, 0x8000, 0xFFFF]], np.uint16))
    assert np.asarray(decode_photo(saved(grey, kind), WHOLE))[0, :, 0].tolist() == [0, 64, 128, 255]


@pytest.mark.parametrize(
    "mode, colour, options, expected",
    [
        ("RGBA", (255, 0, 0, 0), {}, (255, 255, 255)),
        ("RGBA", (255, 0, 0, 128), {}, (255, 127, 127)),
        ("LA", (0, 0), {}, (255, 255, 255)),
        ("P", 0, {"transparency": 0}, (255, 255, 255)),
        ("L", 7, {"transparency": 7}, (255, 255, 255)),
        ("RGB", (1, 2, 3), {"transparency": (1, 2, 3)}, (255, 255, 255)),
        ("I;16", 300, {"transparency": 300}, (255, 255, 255)),
    ],
)
def test_colour_hidden_under_transparency_stays_hidden(mode, colour, options, expected):
    data = saved(Image.new(mode, (4, 4), colour), "PNG", **options)
    assert decode_photo(data, WHOLE).getpixel((0, 0)) == expected


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def test_a_colour_profile_is_applied_from_many_threads():
    red_for_blue = (
        srgb_profile().replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    )
    data = saved(Image.merge("RGB", picture().split()[::-1]), "PNG", icc_profile=red_for_blue)
    with ThreadPoolExecutor(4) as threads:
        photos = list(threads.map(decode_photo, [data] * 16, [WHOLE] * 16))
    assert max(distance(photo, picture()) for photo in photos) < 1


@pytest.mark.parametrize(
    "extra", [{"icc_profile": srgb_profile()}, {"icc_profile": b"junk" * 50}, {"exif": b"Exif\0\0junk"}]
)
def test_idle_or_broken_metadata_changes_nothing(extra):
    assert (
        distance(decode_photo(saved(picture(), **extra), WHOLE), decode_photo(saved(picture()), WHOLE)) == 0
    )


@pytest.mark.parametrize(
    "fit, size",
    [((100, 150), (100, 150)), ((101, 151), (200, 300)), ((100, 999), (100, 150)), ((500, 700), (800, 1200))],
)
def test_a_jpeg_is_decoded_at_the_smallest_scale_that_fills_the_box(fit, size):
    assert decode_photo(saved(picture(800, 1200)), fit).size == size
    assert decode_photo(turned(picture(800, 1200), 6, "JPEG"), fit).size == size


@pytest.mark.parametrize("reduction", [2, 4, 8])
@pytest.mark.parametrize(
    "mode, options",
    [
        ("RGB", {"quality": 92}),
        ("RGB", {"quality": 40}),
        ("RGB", {"quality": 85, "subsampling": "4:4:4"}),
        ("RGB", {"quality": 85, "subsampling": "4:2:2", "restart_marker_blocks": 7}),
        ("L", {"quality": 85}),
        ("CMYK", {"quality": 85}),
    ],
)
def test_a_progressive_jpeg_looks_like_its_baseline_twin(reduction, mode, options):
    photo, fit = textured(600, 792).convert(mode), (600 // reduction, 792 // reduction)
    progressive = decode_photo(saved(photo, progressive=True, **options), fit)
    assert distance(progressive, decode_photo(saved(photo, **options), fit)) < 3.5


def test_most_of_a_progressive_jpeg_is_skipped_at_an_eighth():
    data = saved(textured(600, 792), progressive=True, quality=90)
    assert (
        len(without_unseen_scans(data, Image.open(BytesIO(data)), list(find_scans(data)), 8)) < len(data) / 4
    )


def test_a_rendition_is_a_small_upright_baseline_jpeg_with_no_metadata():
    data = turned(picture(900, 1200), 8, "JPEG", progressive=True, icc_profile=srgb_profile(), comment="x")
    rendition = Image.open(BytesIO(make_rendition(data)))
    assert rendition.format == "JPEG"
    assert all(name.startswith("jfif") for name in rendition.info)
    assert distance(rendition, picture(900, 1200).resize((384, 512))) < 2


def test_a_rendition_is_never_enlarged():
    assert Image.open(BytesIO(make_rendition(saved(picture(), "PNG")))).size == (96, 128)


def png_claiming(width, height):
    data = saved(picture(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def jpeg_claiming(width, height):
    return saved(picture()).replace(struct.pack(">HH", 128, 96), struct.pack(">HH", height, width), 1)


def jpeg_of_many_scans():
    data = saved(picture(), progressive=True)
    return data[:-2] + data[data.rindex(b"\xff\xda") : -2] * limits.JPEG_SCANS + data[-2:]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "make, cause",
    [
        (bytes, "empty"),
        (lambda: b"\n<!DOCTYPE html><title>Not found</title>", "HTML"),
        (lambda: b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a photo"),
        (lambda: saved(picture(), "PPM"), "not a photo"),
        (lambda: saved(picture())[:-200], "cut short"),
        (lambda: saved(picture(), progressive=True)[:-200], "cut short"),
        (lambda: saved(picture(), "PNG")[:-200], "cut short"),
        (lambda: saved(picture(), "WEBP")[:-200], "cut short"),
        (lambda: saved(picture(), "AVIF")[:-200], "cut short"),
        (lambda: saved(picture(), "HEIF")[:-200], "cut short"),
        (lambda: bytes(limits.PHOTO_BYTES + 1), "bytes, over the limit"),
        (lambda: jpeg_claiming(12_000, 12_000), "12000 × 12000 pixels, over the limit"),
        (lambda: png_claiming(8_000, 8_000), "8000 × 8000 pixels, over the limit"),
        (lambda: png_claiming(50_000, 50_000), "over the limit"),
        (jpeg_of_many_scans, "scans"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(make, cause):
    with pytest.raises(PhotoError, match=cause):
        decode_photo(make(), (24, 32))


SAMPLES = [saved(picture(), progressive=True), *(saved(picture(), kind) for kind in ("JPEG", "PNG", "GIF"))]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SAMPLES), st.integers(0, 900), st.binary(min_size=1, max_size=2))
def test_damage_gives_a_picture_or_a_photo_error(data, position, junk):
    with suppress(PhotoError):
        assert decode_photo(data[:position] + junk + data[position + len(junk) :], (24, 32)).mode == "RGB"


def test_jpegs_need_only_pillow_and_numpy():
    script = (
        "import sys; sys.modules.update(pillow_heif=None, pydantic=None, orjson=None);"
        "from pipeline.photos.decode import decode_photo;"
        "print(decode_photo(sys.stdin.buffer.read(), (24, 32)).size)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], input=SAMPLES[0]).strip() == b"(24, 32)"


def test_every_real_sample_gives_a_rendition(shared_data):
    files = [file for file in (shared_data / "image-formats").iterdir() if file.is_file()]
    photos = {file.name: Image.open(BytesIO(make_rendition(file.read_bytes()))) for file in files}
    assert len(photos) == 26
    assert photos["phone_photo.heic"].size == (384, 512)
    assert distance(photos["kimono_rotate90.avif"], photos["kimono.avif"]) < 4
    assert distance(photos["cmyk.jpg"], photos["cmyk_reference_rgb.jpg"]) < 10
    for orientation in STORED_AS:
        assert distance(photos[f"exif_orientation_{orientation}.jpg"], photos["exif_orientation_1.jpg"]) < 3
