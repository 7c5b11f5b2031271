import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from consumers.recommend.alternatives import suits, varied
from consumers.recommend.articles import Article
from consumers.recommend.assortment import Choice
from consumers.recommend.catalogue import keep_described, read_catalogue
from consumers.recommend.compatibility import Outfits, held_out_accuracy
from consumers.recommend.cutouts import cut_outs
from consumers.recommend.events import Events
from consumers.recommend.looks import Stylist
from consumers.recommend.outfits import fit_stylist, refit
from consumers.recommend.worn import keep_worn
from infra.errors import FashionDNAError
from tests.consumers.recommend.support import events_of


def pairs(relation):
    chance = np.random.default_rng(0)
    tops, others = chance.normal(size=(2, 600, 128)).astype(np.float32)
    others[:, :8] += 2 * relation * tops[:, :8]
    return Outfits(np.vstack([tops, others]), np.tile(np.arange(600), 2), np.repeat([0, 1], 600))


def test_contrast_is_learnt_and_not_only_likeness():
    assert held_out_accuracy(pairs(-1))[0] > 0.7


def test_outfits_of_strangers_are_reported_at_chance():
    assert held_out_accuracy(pairs(0))[0] == pytest.approx(0.25, abs=0.08)


def test_a_cut_out_has_neither_the_background_nor_the_garment_on_top():
    photo = Image.new("RGB", (200, 300), "green")
    ImageDraw.Draw(photo).ellipse((50, 50, 150, 250), "red")
    ImageDraw.Draw(photo).rectangle((85, 120, 115, 160), "blue")
    coat, bag, speck = cut_outs(photo, np.array([[50, 50, 150, 250], [85, 120, 115, 160], [0, 0, 3, 3]]))
    shares = {colour: count / (100 * 200) for count, colour in coat.getcolors()}
    assert shares[255, 0, 0] > 0.65
    assert shares.get((0, 128, 0), 0) + shares.get((0, 0, 255), 0) < 0.02
    assert (bag.getpixel((15, 20)), speck) == ((0, 0, 255), None)


def test_articles_without_photos_have_companions_of_other_kinds():
    bought = [(0, f"c{customer}", each) for customer in range(4) for each in ("shirt", "tie", "other shirt")]
    noise = [(0, f"n{customer}", f"{part}{customer}") for customer in range(30) for part in "xy"]
    catalogue = {key: Article(key, None, {"category": [key[-5:]]}) for key in ("shirt", "tie", "other shirt")}
    stylist = Stylist.from_bytes(fit_stylist(events_of(*bought, *noise), catalogue, None).to_bytes())
    assert stylist.companions["shirt"] == [["tie", "tie", 4]]
    assert "x0" not in stylist.companions


def test_worn_outfits_alone_are_enough():
    worn = pairs(1)
    catalogue = {str(row): Article(str(row), worn.looks[row], {"type": [str(row % 2)]}) for row in range(40)}
    report = fit_stylist(Events(), catalogue, worn).report
    assert (report["bought"], report["worn"]) == (0, 600)
    assert report["accuracy"] > 0.7


def test_a_list_is_never_many_colourways_of_one_style():
    found = [(Choice(f"{style}-{colour}", -style), style) for style in range(3) for colour in range(10)]
    assert [choice.article_id for choice in varied(found, 3)] == ["0-0", "1-0", "2-0"]
    assert len(varied(found, 10)) == 6


def test_menswear_is_not_offered_for_womenswear():
    women, men, unisex = (Article("a", None, {"Gender": [each]}) for each in ("Women", "men", "Unisex"))
    assert [suits([women], each) for each in (women, men, unisex, Article("a"))] == [True, False, True, True]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Item ID,Title,colour,price\n7,Gown,red|blue,20\n"),
        ("a.jsonl", '{"article_id": 7, "attributes": {"colour": ["red", "blue"]}, "price": 20}\n'),
    ],
)
def test_a_file_describes_articles_without_photos(settings, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    keep_described(settings, tmp_path / name)
    assert read_catalogue(settings, "starter") == {
        "7": Article("7", None, {"colour": ["red", "blue"]}, None, 20)
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sku,user\n1,a\n1,b\n", "line 3: 1 again"),
        ("colour,size\nred,S\n", "article_id"),
        ("sku,a\n", "no articles"),
    ],
)
def test_a_file_that_is_not_one_row_an_article_is_refused(settings, tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(FashionDNAError, match=cause):
        keep_described(settings, tmp_path / "a.csv")


def test_a_coco_file_is_kept_for_the_refit_of_another_version(settings, tmp_path):
    photo = Image.new("RGB", (100, 200), "grey")
    boxes = {"red": (20, 20, 60, 60), "navy": (20, 100, 60, 80)}
    for colour, (x, y, width, height) in boxes.items():
        ImageDraw.Draw(photo).rectangle((x, y, x + width, y + height), colour)
    photo.save(tmp_path / "look.jpg")
    coco = {
        "images": [{"id": 1, "file_name": "look.jpg"}],
        "categories": [{"id": name, "name": name} for name in boxes],
        "annotations": [{"image_id": 1, "category_id": name, "bbox": box} for name, box in boxes.items()],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    keep_worn(settings, tmp_path / "coco.json", None, lambda *_: None)
    (tmp_path / "look.jpg").unlink()
    (vectors,) = Stylist.from_bytes(refit(settings, "starter")).arrays.values()
    assert vectors.shape == (2, 128)
