import json

import numpy as np
import pytest
from PIL import Image

from infra.errors import FashionDNAError
from pipeline.detector.boxes import Found
from pipeline.detector.coco import Example, read_coco
from pipeline.detector.grid import CELL
from trainer.detector.examples import readable, split
from trainer.detector.precision import average_precision
from trainer.detector.views import random_view


def write_coco(folder, groups=("top", "bottom"), photos="", **changes):
    """Five photos of a white square on black."""
    (folder / photos).mkdir(exist_ok=True)
    photo = Image.new("RGB", (200, 300))
    photo.paste("white", (20, 100, 80, 160))
    for number in range(5):
        photo.save(folder / photos / f"{number}.png")
    coco = {
        "images": [{"id": number, "file_name": f"{number}.png"} for number in range(5)],
        "categories": [
            {"id": 7, "name": "shirt", "supercategory": groups[0]},
            {"id": 9, "name": "jeans", "supercategory": groups[1]},
            {"id": 0, "name": "unused", "supercategory": "other"},
        ],
        "annotations": [
            *({"image_id": n, "category_id": 7 if n else 9, "bbox": [20, 100, 60, 60]} for n in range(5)),
            {"image_id": 0, "category_id": 7, "bbox": [0, 0, 99, 99], "iscrowd": 1},
            {"image_id": 0, "category_id": 7, "bbox": [5, 5, 0, 9]},
        ],
    }
    (folder / "coco.json").write_text(json.dumps(coco | changes))
    return folder / "coco.json"


@pytest.mark.parametrize(
    ("groups", "labels"),
    [
        (("top", "bottom"), ["top", "bottom"]),
        (("clothes",) * 2, ["shirt", "jeans"]),
        ((None, ""), ["shirt", "jeans"]),
    ],
)
def test_a_supercategory_that_says_nothing_does_not_swallow_the_categories(tmp_path, groups, labels):
    found, examples = read_coco(write_coco(tmp_path, groups, photos="images"), None, "auto")
    assert found == labels
    assert examples[0].corners.tolist() == [[20, 100, 80, 160]]
    assert examples[0].open().size == (200, 300)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"annotations": []}, "no boxes"),
        ({"images": [{"id": 0}]}, "file_name"),
        ({"categories": []}, "category 9"),
        ({"photos": "elsewhere"}, "--photos"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, changes, cause):
    with pytest.raises(FashionDNAError, match=cause):
        read_coco(write_coco(tmp_path, **changes), None, "auto")


def test_one_broken_photo_costs_no_other_and_the_split_ignores_the_order(tmp_path):
    _, examples = read_coco(write_coco(tmp_path), None, "auto")
    (tmp_path / "2.png").write_text("gone")
    usable, (fault,) = readable(examples, lambda done: None)
    assert "2.png: not a photo" in fault
    learning, (held_out,) = split(usable, 0.25)
    assert held_out.name not in [each.name for each in learning]
    assert split(usable[::-1], 0.25)[1][0].name == held_out.name


def test_boxes_drawn_on_a_larger_copy_shrink_and_those_on_a_turned_one_are_not_learnt(tmp_path):
    sizes = [(400, 600), (300, 200), *[(200, 300)] * 3]
    images = [{"id": n, "file_name": f"{n}.png", "width": w, "height": h} for n, (w, h) in enumerate(sizes)]
    usable, (fault,) = readable(
        read_coco(write_coco(tmp_path, images=images), None, "auto")[1], lambda done: None
    )
    assert usable[0].corners.tolist() == [[10, 50, 40, 80]]
    assert "boxes are for 300 × 200" in fault


def test_boxes_follow_their_garments_through_every_alteration(tmp_path):
    _, examples = read_coco(write_coco(tmp_path), None, "auto")
    chance, boxes = np.random.default_rng(0), 0
    for _ in range(40):
        view = random_view(examples[1], examples, (18, 27), chance)
        for left, top, right, bottom in (view.corners * CELL).round().astype(int):
            assert view.pixels[top + 3 : bottom - 3, left + 3 : right - 3].min() > 110
            boxes += 1
    assert boxes > 30


def test_average_precision_counts_a_second_box_on_one_garment_as_wrong():
    corners = np.array([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10]], np.float32)
    truth = [Example("a", None, np.zeros(3, int), corners)]
    found = [Found(0, 0.9, corners[0]), Found(0, 0.8, corners[0] + 1), Found(0, 0.7, corners[1])]
    # Of 101 recalls, 34 are reached with precision 1, and 33 more with 2/3.
    assert average_precision(0, [found], truth) == pytest.approx((34 + 33 * 2 / 3) / 101)
    assert average_precision(0, [[]], truth) == 0
    assert average_precision(1, [found], truth) is None
