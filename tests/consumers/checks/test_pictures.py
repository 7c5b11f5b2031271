from io import BytesIO
from itertools import combinations
from random import Random

import pytest
from PIL import Image, ImageDraw

from benchmarks.checks.copies import altered
from benchmarks.datasets import read_articles
from consumers.checks.pictures import read_picture, same_picture


def saved(image):
    file = BytesIO()
    image.save(file, "JPEG", quality=90)
    return file.getvalue()


def same(first, second):
    return same_picture(read_picture(first), read_picture(second))


def test_a_cropped_and_resaved_copy_is_recognised_from_either_side(photos):
    chance = Random(0)
    for path in photos[::6]:
        original = path.read_bytes()
        copy = altered(original, chance)
        assert same(original, copy) and same(copy, original), path.name


def test_colourways_are_not_copies(photos):
    fronts = [path for path in photos if "front" in path.name][:18]
    assert not [pair for pair in combinations(fronts, 2) if same(*(path.read_bytes() for path in pair))]


def test_a_colourway_that_differs_only_in_its_trim_is_not_a_copy(photos):
    trimmed = Image.open(photos[0]).copy()
    x, y = trimmed.width // 2, trimmed.height // 2
    ImageDraw.Draw(trimmed).rectangle((x - 30, y, x + 30, y + 12), "magenta")
    assert not same(photos[0].read_bytes(), saved(trimmed))


@pytest.mark.parametrize("size", [(1, 1), (500, 3), (300, 400)])
def test_a_photo_with_nothing_in_it_is_compared_by_its_colour(size, photos):
    white, grey = (saved(Image.new("RGB", size, colour)) for colour in ("white", "grey"))
    assert same(white, white)
    assert not same(white, grey) and not same(white, photos[0].read_bytes())


def test_real_copies_are_told_from_recoloured_photos(shared_data):
    articles = [each for each in read_articles(shared_data / "luma") if each.held_out][:45]
    chance = Random(3)
    originals = [read_picture(each.photos[0].read_bytes()) for each in articles]
    copies = [read_picture(altered(each.photos[0].read_bytes(), chance)) for each in articles]
    for article, copy in zip(articles, copies, strict=True):
        style = [
            (each, own)
            for each, own in zip(articles, originals, strict=True)
            if each.style_id == article.style_id
        ]
        assert [each for each, own in style if same_picture(copy, own)] == [article]
