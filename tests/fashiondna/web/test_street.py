"""Street photos and clips from end to end, with a detector that learns drawn outfits."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageChops
from playwright.sync_api import expect

from benchmarks.clips import drift, write_clip
from benchmarks.system import System
from pipeline.detector.boxes import overlaps
from pipeline.detector.stored import KEY
from tests.support import write_catalog

OURS = "source=street-test"
TITLE = "=1+1 <b>bold</b>"
expect.set_options(timeout=30_000)


def dress(path, packshots, seed):
    """Draws the garments above each other before a blotchy wall, and returns their boxes."""
    chance = np.random.default_rng(seed)
    photo = Image.fromarray(chance.integers(150, 240, (6, 4, 3), np.uint8)).resize((400, 440))
    boxes = []
    for top, packshot in zip((10, 220), packshots, strict=True):
        garment = Image.open(packshot).resize((168, 210))
        backdrop = Image.new("RGB", garment.size, garment.getpixel((0, 0)))
        mask = ImageChops.difference(garment, backdrop).convert("L").point(lambda level: 255 * (level > 24))
        left, (x, y, right, bottom) = int(chance.integers(20, 210)), mask.getbbox()
        photo.paste(garment, (left, top), mask)
        boxes.append([left + x, top + y, right - x, bottom - y])
    photo.save(path, quality=95)
    return boxes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("street")


@pytest.fixture(scope="module")
def packshots(system, drawn_shop, folder):
    """Three tops and three bottoms, onboarded as `street-top-0` and so on."""
    articles = [json.loads(line) for line in drawn_shop.read_text().splitlines()]
    found = {
        label: [drawn_shop.parent / each["images"][0] for each in articles if word in each["title"]][:3]
        for label, word in (("top", "T-Shirt"), ("bottom", "Trousers"))
    }
    events = [
        {"article_id": f"street-{label}-{n}", "images": [str(path)], "source": "street-test", "title": TITLE}
        for label, paths in found.items()
        for n, path in enumerate(paths)
    ]
    system.run("onboard", write_catalog(folder / "catalog.jsonl", events), "--wait")
    return found


@pytest.fixture(scope="module")
def outfits(packshots, folder):
    """Unseen photos, with their boxes. Number n wears top n and bottom n."""
    paths = [folder / f"outfit-{n}.jpg" for n in range(2)]
    return [
        (path, dress(path, [each[n] for each in packshots.values()], 100 + n)) for n, path in enumerate(paths)
    ]


@pytest.fixture(scope="module")
def clip(outfits, folder):
    scenes = [drift(Image.open(outfits[n][0]), 1, (640, 440)) for n in (0, 1, 0)]
    return write_clip(folder / "=show.mp4", (frame for scene in scenes for frame in scene))


@pytest.fixture(scope="module")
def trained(packshots, folder):
    """A home with no servers, and the report of the detector in it."""
    coco = {"images": [], "annotations": [], "categories": [{"id": name, "name": name} for name in packshots]}
    for n in range(10):
        boxes = dress(folder / f"{n}.jpg", [packshots["top"][n % 3], packshots["bottom"][n // 3 % 3]], n)
        coco["images"].append({"id": n, "file_name": f"{n}.jpg"})
        coco["annotations"] += [
            {"image_id": n, "category_id": name, "bbox": box}
            for name, box in zip(packshots, boxes, strict=True)
        ]
    (folder / "coco.json").write_text(json.dumps(coco))
    home = System(folder / "home")
    return home, home.run("detector", "train", folder / "coco.json", "--views", 2)


@pytest.fixture(scope="class")
def with_detector(system, trained):
    target = system.home / "store" / KEY
    target.parent.mkdir(exist_ok=True)
    target.hardlink_to(trained[0].home / "store" / KEY)
    yield
    assert system.attempt("detector", "remove").returncode == 0


def best(found):
    return found["hits"][0]["article_id"]


def test_without_a_detector_the_whole_photo_or_a_box_is_searched_with_advice(system, outfits, packshots):
    found = system.run("search", packshots["top"][1], "--where", OURS)
    assert (best(found), found["garments"]) == ("street-top-1", [])
    assert "detector train" in found["notice"]
    path, (_, bottom) = outfits[1]
    assert (
        best(system.run("search", path, "--box", ",".join(map(str, bottom)), "--where", OURS))
        == "street-bottom-1"
    )
    assert "detector train" in system.attempt("detect", path).stderr


def test_detect_gives_boxes_in_a_large_turned_photo_and_survives_a_bad_one(trained, outfits, folder):
    home, report = trained
    assert (report["trained_on"], len(report["held_out"])) == (8, 2)
    assert report["ap50"] > 0.9
    path, boxes = outfits[0]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.open(path).resize((2800, 3080)).transpose(Image.Transpose.ROTATE_90).save(
        folder / "big.jpg", exif=exif
    )
    result = home.attempt("detect", folder / "coco.json", folder / "big.jpg", "--json")
    assert result.returncode == 1
    assert "coco.json: not a photo" in result.stderr.splitlines()[-1]
    garments = json.loads(result.stdout)[1]["garments"]
    for label, box in zip(("top", "bottom"), boxes, strict=True):
        both = np.array(
            [next(each["box"] for each in garments if each["label"] == label), np.multiply(box, 7)]
        )
        both[:, 2:] += both[:, :2]
        assert overlaps(both[0], both[1:])[0] > 0.6


def test_a_broken_clip_gets_its_cause_and_does_not_use_up_a_place(web, clip):
    for data, cause in [(b"", "empty"), (b"<html>", "not a clip"), (clip.read_bytes()[:9000], "cut short")]:
        answer = web.post("videos", files={"clip": ("bad.mp4", data)})
        assert answer.status_code == 400
        assert answer.json()["detail"].startswith("bad.mp4: ")
        assert cause in answer.json()["detail"]


@pytest.mark.usefixtures("with_detector")
class TestWithDetector:
    def test_each_garment_finds_its_article_and_a_packshot_still_finds_itself(
        self, system, outfits, packshots
    ):
        found = system.run("search", outfits[1][0], "--where", OURS)
        assert {each["label"]: best(each) for each in found["garments"]} == {
            "top": "street-top-1",
            "bottom": "street-bottom-1",
        }
        assert best(found) in ("street-top-1", "street-bottom-1")
        assert best(system.run("search", packshots["top"][2], "--where", OURS)) == "street-top-2"
        assert "libtorch" not in Path(f"/proc/{system.pids()['web']}/maps").read_text()

    def test_a_clips_sightings_merge_and_verdicts_outlast_a_second_search(self, system, web, clip):
        found = system.run("search", clip, "--where", OURS)
        times = {best(each): [(at["start"], at["end"]) for at in each["times"]] for each in found["garments"]}
        assert len(found["garments"]) == 4
        assert times["street-top-0"] == times["street-bottom-0"] == [(0, 1), (2, 3)]
        assert times["street-top-1"] == times["street-bottom-1"] == [(1, 2)]

        path = f"videos/{found['clip_id']}"
        for article, verdict, status in [
            ("street-top-0", "accepted", 204),
            ("street-top-1", "rejected", 204),
            ("street-top-2", "accepted", 204),
            ("street-top-2", None, 204),
            ("street-nothing", "accepted", 404),
        ]:
            judged = {"garment": 1, "article_id": article, "verdict": verdict}
            assert web.post(f"{path}/verdicts", json=judged).status_code == status
        assert web.delete(path).status_code == 204
        assert web.get(f"{path}/garments/1.jpg").status_code == 404
        again = web.post("videos", files={"clip": clip.read_bytes()}).json()
        assert sorted(each["verdict"] for each in again["verdicts"]) == ["accepted", "rejected"]
        rows = list(csv.DictReader(web.get(f"{path}/links.csv").content.decode("utf-8-sig").splitlines()))
        assert [(row["clip"], row["start"], row["article_id"], row["title"]) for row in rows] == [
            ("'=show.mp4", start, "street-top-0", f"'{TITLE}") for start in ("00:00:00.000", "00:00:02.000")
        ]

    def test_in_the_page_a_box_is_picked_or_drawn_by_pointer_or_keyboard(self, page, outfits):
        page.goto("/#/street")
        page.locator("input[type=file]").set_input_files([path for path, _ in outfits])
        expect(page.locator(".section")).to_have_count(2)
        page.locator(".stage").get_by_role("button", name="bottom").click()
        expect(page.locator(".section h2")).to_contain_text(["bottom"])
        expect(page.locator(".section")).to_have_count(1)

        frame = page.locator(".stage").bounding_box()
        page.mouse.move(frame["x"] + frame["width"] / 4, frame["y"] + frame["height"] / 4)
        page.mouse.down()
        page.mouse.move(frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] + 50, steps=3)
        page.mouse.up()
        expect(page.locator(".section h2")).to_have_text("Your box")
        page.get_by_role("button", name="Draw a box").press("Enter")
        with page.expect_response("**/api/search?*") as searched:
            page.keyboard.press("Shift+ArrowRight")
        assert searched.value.ok
        drawn = page.locator(".drawn").bounding_box()
        assert (drawn["width"] / frame["width"], drawn["height"] / frame["height"]) == pytest.approx(
            (0.27, 0.75), abs=0.01
        )

        page.get_by_role("button", name="as one garment").click()
        expect(page.locator(".section h2")).to_contain_text("All 2 photos")

    def test_in_the_page_a_match_is_accepted_and_exported(self, page, outfits, folder):
        short = write_clip(folder / "short.mp4", drift(Image.open(outfits[1][0]), 0.5, (400, 440)))
        page.goto("/#/video")
        page.locator("input[type=file]").set_input_files(short)
        page.get_by_role("button", name="Accept").first.press("Enter")
        expect(page.locator("[data-verdict=accepted]")).to_have_count(1)
        page.reload()
        expect(page.locator("[data-verdict=accepted]")).to_have_count(1)
        with page.expect_download() as download:
            page.get_by_role("link", name="Export links").click()
        assert len(download.value.path().read_text().splitlines()) == 2
