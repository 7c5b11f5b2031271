"""The detector, street-to-shop and video: `python -m benchmarks.street DATA [quality|speed]`.

`quality` trains a detector, unless `--reuse` lends it the one in your own store. `speed` always borrows that one.
"""

import argparse
import csv
import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
from PIL import Image, ImageOps

from benchmarks.clips import drift, write_clip
from benchmarks.datasets import read_articles
from benchmarks.system import System
from infra.settings import Settings
from infra.stores.objects import Objects
from pipeline.detector import stored
from pipeline.detector.boxes import Found
from pipeline.detector.coco import read_coco
from trainer.data.augment import alter
from trainer.detector.precision import average_precision

Figures = Iterator[tuple[str, str]]

MAIN_LABELS = ("top", "bottom", "full-body", "outerwear", "footwear", "bag")
PEOPLE, SCENE_SECONDS = 6, 2
PACKSHOTS = 40


def lend_detector(system: System) -> None:
    """From the store that the environment names. Raises NotFoundError where that has none."""
    Objects(Settings(home=system.home, store=None)).put(
        stored.KEY, stored.pack(*stored.fetch(Objects(Settings())))
    )


def _train(system: System, coco: Path) -> Figures:
    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, used = time.monotonic(), cpu_seconds()
    system.run("detector", "train", coco)
    yield (
        "Training",
        f"{(time.monotonic() - began) / 60:.1f} min, {(cpu_seconds() - used) / 60:.1f} min of CPU",
    )


def _detection(system: System, coco: Path, held_out: list[str]) -> Figures:
    """From what `detect` prints."""
    labels, examples = read_coco(coco, None, "auto")
    examples = [each for each in examples if each.name in held_out]
    found = [
        [
            Found(
                labels.index(each["label"]),
                each["score"],
                np.cumsum(np.reshape(each["box"], (2, 2)), 0).ravel(),
            )
            for each in photo["garments"]
        ]
        for photo in system.run("detect", *(each.path for each in examples))
    ]
    scores = {label: average_precision(labels.index(label), found, examples) or 0 for label in MAIN_LABELS}
    yield f"AP50 on {len(examples)} held-out photos", f"{np.mean(list(scores.values())):.3f}"
    yield "By label", ", ".join(f"{label} {score:.2f}" for label, score in scores.items())


def _retrieval(web: httpx.Client, folder: Path) -> Figures:
    articles = {each.article_id: each for each in read_articles(folder)}
    pairs = csv.DictReader((folder / "pairs.csv").read_text().splitlines())
    chance = np.random.default_rng(0)
    queries = {
        "Worn photos": [(each["article_id"], (folder / each["query_image"]).read_bytes()) for each in pairs],
        "Altered packshots": [
            (name, alter(each.photos[0].read_bytes(), chance))
            for name, each in list(articles.items())[:PACKSHOTS]
        ],
    }
    for kind, photos in queries.items():
        held_out = np.array([articles[name].held_out for name, _ in photos])
        for route, way in (("search", "whole photo"), ("street", "with the detector")):
            right = np.array(
                [
                    [
                        hit["article_id"] == name
                        for hit in web.post(route, files={"photos": photo}).json()["hits"]
                    ]
                    for name, photo in photos
                ]
            )
            shares = (
                f"{part[:, 0].mean():.3f} / {part.any(1).mean():.3f} of {len(part)}"
                for part in (right, right[held_out])
            )
            yield f"{kind}, {way}: recall@1 / @12", "; held-out half ".join(shares)


def _show(photos: list[Path], path: Path) -> Path:
    """Each person has a scene, and later a mirrored one."""
    people = [Image.open(each) for each in photos[:PEOPLE]]
    scenes = [*people, *map(ImageOps.mirror, people)]
    return write_clip(path, (frame for each in scenes for frame in drift(each, SCENE_SECONDS, (1280, 720))))


def _merging(found: dict[str, Any]) -> Figures:
    scenes: defaultdict[int, set[int]] = defaultdict(set)
    for garment in found["garments"]:
        for times in garment["times"]:
            middles = np.arange(times["start"] + 0.2, times["end"], 0.5)
            scenes[garment["number"]] |= set((middles // SCENE_SECONDS).astype(int).tolist())
    mixed = sum(len({scene % PEOPLE for scene in each}) > 1 for each in scenes.values())
    both = sum(len(each) == 2 and max(each) - min(each) == PEOPLE for each in scenes.values())
    sightings = sum(each["sightings"] for each in found["garments"])
    yield (
        f"A simulated clip of {PEOPLE} people, each in two scenes",
        f"{sightings} sightings become {len(scenes)} garments: {both} join both scenes, {mixed} mix two people",
    )


def _speed(system: System, web: httpx.Client, photos: list[Path], clip: Path) -> Figures:
    seconds = []
    for photo in photos:
        began = time.perf_counter()
        web.post("street", files={"photos": photo.read_bytes()}).raise_for_status()
        seconds.append(time.perf_counter() - began)
    median, p95 = np.percentile(seconds[1:], [50, 95], method="higher")
    yield "A street photo over HTTP", f"median {median:.2f} s, p95 {p95:.2f} s; the first {seconds[0]:.1f} s"
    commands = {
        "`detect`, one photo": ("detect", photos[0]),
        "`search`, a 24 s clip at 720p": ("search", clip),
    }
    for name, command in commands.items():
        began = time.perf_counter()
        system.run(*command)
        yield name, f"{time.perf_counter() - began:.1f} s"


def figures(data: Path, part: str, reuse: bool, scratch: Path) -> Figures:
    system, coco = System(scratch / "home"), data / "street-ccp" / "annotations.json"
    if reuse or part == "speed":
        lend_detector(system)
    else:
        yield from _train(system, coco)
    held_out = system.run("detector", "show")["held_out"]
    photos = [coco.parent / name for name in held_out]
    if part == "quality":
        yield from _detection(system, coco, held_out)
    clip = _show(photos, scratch / "show.mp4")
    with system.running(), httpx.Client(base_url=f"{system.addresses['web']}/api/", timeout=600) as web:
        system.run("onboard", data / "viton-pairs" / "catalog.jsonl", "--wait")
        if part == "speed":
            yield from _speed(system, web, photos, clip)
        else:
            yield from _retrieval(web, data / "viton-pairs")
            yield from _merging(system.run("search", clip))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("part", nargs="?", choices=["quality", "speed"], default="quality")
    parser.add_argument("--reuse", action="store_true", help="your detector must be trained on street-ccp")
    arguments = parser.parse_args()
    print("| | Measured |\n| --- | --- |")
    with TemporaryDirectory() as folder:
        for name, figure in figures(arguments.data, arguments.part, arguments.reuse, Path(folder)):
            print(f"| {name} | {figure} |", flush=True)
