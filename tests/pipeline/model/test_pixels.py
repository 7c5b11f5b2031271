import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks.seeded import drawn_photos
from pipeline.photos.pixels import read_pixels, to_pixels

SIZE = (160, 224)


def photo_of_box(size, box, colour="navy", backdrop="white"):
    photo = Image.new("RGB", size, backdrop)
    ImageDraw.Draw(photo).rectangle(box, colour)
    return photo


def subject_box(pixels):
    """(left, top, right, bottom) of what differs from the corner."""
    rows, columns = np.nonzero(np.abs(pixels.astype(int) - pixels[0, 0]).max(-1) > 4)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize(
    ("size", "box", "colour"),
    [
        ((600, 800), (200, 150, 400, 650), "navy"),
        ((600, 800), (200, 150, 400, 650), (245, 245, 245)),
        ((600, 800), (20, 30, 300, 500), "navy"),
        ((900, 500), (100, 150, 800, 350), "navy"),
        ((2400, 4000), (600, 200, 1800, 3800), "navy"),
    ],
)
def test_the_subject_is_whole_keeps_its_shape_and_fills_the_frame(size, box, colour):
    left, top, right, bottom = subject_box(to_pixels(photo_of_box(size, box, colour), SIZE))
    assert left > 0 and top > 0 and right < SIZE[0] and bottom < SIZE[1]
    assert (right - left) / (bottom - top) == pytest.approx((box[2] - box[0]) / (box[3] - box[1]), rel=0.07)
    assert max((right - left) / SIZE[0], (bottom - top) / SIZE[1]) > 0.8


def test_thin_straps_are_not_taken_for_backdrop():
    photo = photo_of_box((600, 800), (200, 400, 400, 700))
    for x in (230, 370):
        ImageDraw.Draw(photo).line((x, 100, x, 400), "tan", 3)
    assert subject_box(to_pixels(photo, SIZE))[1] > 0


def test_a_photo_with_no_backdrop_keeps_its_corners_and_is_padded_with_white():
    blocks = np.random.default_rng(0).integers(0, 128, (20, 20, 3), np.uint8)
    blocks[::19, ::19] = (255, 0, 0)
    pixels = to_pixels(Image.fromarray(blocks).resize((400, 400), Image.Resampling.NEAREST), SIZE)
    assert (pixels[:30] == 255).all() and (pixels[-30:] == 255).all()
    assert (pixels[np.ix_([35, 188], [3, 156])] == (255, 0, 0)).all()


@pytest.mark.parametrize("size", [(1, 1), (1, 9000), (9000, 2), (30, 40)])
def test_any_size_of_photo_gives_the_input_size(size):
    pixels = to_pixels(Image.new("RGB", size, "black"), SIZE)
    assert (pixels.shape, pixels.dtype) == ((224, 160, 3), np.uint8)


def test_saving_a_photo_again_does_not_move_its_frame():
    for photo in drawn_photos(6):
        worse = io.BytesIO()
        Image.open(io.BytesIO(photo)).save(worse, "JPEG", quality=60)
        assert np.abs(read_pixels(photo, SIZE).astype(int) - read_pixels(worse.getvalue(), SIZE)).mean() < 3
