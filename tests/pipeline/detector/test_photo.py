from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image

from pipeline.detector.boxes import merge_guesses
from pipeline.detector.photo import Photo, parse_box
from pipeline.photos.decode import PhotoError


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_box_is_in_pixels_of_the_upright_original_however_that_was_decoded(kind):
    upright = Image.new("RGB", (700, 2800), "blue")
    upright.paste("red", (500, 100, 650, 400))
    exif, file = Image.Exif(), BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(file, kind, exif=exif)
    photo = Photo.decode(file.getvalue())
    assert photo.size == upright.size != photo.image.size
    assert np.asarray(Image.open(BytesIO(photo.crop((500, 100, 150, 300))))).mean((0, 1))[0] > 245


@pytest.mark.parametrize("text", ["1,2,3", "a,b,c,d", "0,0,nan,5", "0,0,inf,5", "5,5,-3,4", "90,0,5,5"])
def test_a_box_that_holds_nothing_is_refused(text):
    with pytest.raises(PhotoError, match="box"):
        Photo(Image.new("RGB", (50, 50)), (50, 50)).crop(parse_box(text))


def test_guesses_merge_within_a_label_but_a_shirt_is_not_lost_under_its_coat():
    coats = [[0.9, 0, 0, 10, 10], [0.9, 2, 0, 12, 10], [0.5, 50, 0, 60, 10], [0.08, 90, 0, 99, 10]]
    shirts = [[0.7, 0, 0, 10, 10], *[[0, 0, 0, 0, 0]] * 3]
    found = merge_guesses(np.array([coats, shirts], np.float32), 0.1)
    assert [(each.label, round(each.corners[0])) for each in found] == [(0, 1), (1, 0), (0, 50)]
