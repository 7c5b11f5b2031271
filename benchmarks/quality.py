"""Retrieval quality, and an engine's parity with the reference: `python -m benchmarks.quality DATA`."""

import argparse
import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.datasets import read_articles
from infra.settings import Settings
from pipeline.embedder import Embedder
from pipeline.model.folder import Floats, Model
from pipeline.model.starter import starter_model
from pipeline.photos.decode import PhotoError, make_rendition

Vectors = dict[Path, Floats]


@dataclass(frozen=True)
class Task:
    """Each query should find a gallery photo, other than itself, that has the query's label."""

    name: str
    target: float
    gallery: list[tuple[Path, str]]
    queries: list[tuple[Path, str]]
    held_out: list[bool]

    def photos(self) -> list[Path]:
        return [photo for photo, _ in self.gallery + self.queries]

    def hits(self, vectors: Vectors) -> NDArray[np.bool_]:
        gallery = np.stack([vectors[photo] for photo, _ in self.gallery])
        names, labels = (np.array([str(each) for each in side]) for side in zip(*self.gallery, strict=True))
        return np.array(
            [
                labels[np.where(names == str(photo), -2, gallery @ vectors[photo]).argmax()] == label
                for photo, label in self.queries
            ]
        )


def read_tasks(data: Path) -> list[Task]:
    luma, viton, myntra = (read_articles(data / name) for name in ("luma", "viton-pairs", "myntra"))
    several = [article for article in luma if len(article.photos) > 1]
    pairs = list(csv.DictReader((data / "viton-pairs" / "pairs.csv").read_text().splitlines()))
    packshots = {article.article_id: article for article in viton}
    tasks = [
        Task(
            "luma: the last photo finds the first",
            0.73,
            [(article.photos[0], article.article_id) for article in luma],
            [(article.photos[-1], article.article_id) for article in several],
            [article.held_out for article in several],
        ),
        Task(
            "viton-pairs: the worn photo finds its packshot",
            0.85,
            [(article.photos[0], article.article_id) for article in viton],
            [(data / "viton-pairs" / pair["query_image"], pair["article_id"]) for pair in pairs],
            [packshots[pair["article_id"]].held_out for pair in pairs],
        ),
    ]
    for attribute, target in (("category", 0.93), ("colour", 0.30)):
        labelled = [(article.photos[0], article.attributes[attribute][0]) for article in myntra]
        held_out = [article.held_out for article in myntra]
        tasks.append(
            Task(f"myntra: the neighbour shares the {attribute}", target, labelled, labelled, held_out)
        )
    return tasks


def embed_photos(
    embedder: Embedder, photos: Sequence[Path], convert: Callable[[bytes], bytes] = bytes
) -> Vectors:
    vectors = {}
    results = embedder.embed_stream([convert(photo.read_bytes())] for photo in photos)
    for photo, result in zip(photos, results, strict=True):
        if isinstance(result, PhotoError):
            raise SystemExit(f"{photo}: {result}")
        vectors[photo] = result
    return vectors


def cosines(ours: Vectors, theirs: Vectors, photos: Iterable[Path]) -> Floats:
    return np.array([ours[photo] @ theirs[photo] for photo in photos])


def print_quality(name: str, tasks: list[Task], vectors: Vectors) -> None:
    print(f"\n| {name} | Target | Held-out half | All |\n| --- | --- | --- | --- |")
    for task in tasks:
        hits = task.hits(vectors)
        shares = " | ".join(f"{some.mean():.3f} of {len(some)}" for some in (hits[task.held_out], hits))
        print(f"| {task.name} | {task.target:.2f} | {shares} |", flush=True)


def print_parity(name: str, values: Floats) -> None:
    print(f"\n{name}, {len(values)} photos: mean cosine {values.mean():.4f}, worst {values.min():.4f}")


def main(data: Path, folder: Path | None, engine: str | None) -> None:
    cache = Settings().cache
    load = partial(Embedder, Model.open(folder) if folder else starter_model(cache), cache=cache)
    embedder, tasks = load(engine), read_tasks(data)
    photos = sorted({photo for task in tasks for photo in task.photos()})
    vectors = embed_photos(embedder, photos)
    print_quality(embedder.engine_name, tasks, vectors)

    stored = embed_photos(embedder, photos, make_rendition)
    print_quality(f"{embedder.engine_name}, from renditions", tasks, stored)
    print_parity("Originals against their renditions", cosines(vectors, stored, photos))
    large = sorted((data / "full-size").rglob("*.jpg"))
    originals, stored = embed_photos(embedder, large), embed_photos(embedder, large, make_rendition)
    print_parity("Full-size originals against their renditions", cosines(originals, stored, large))

    reference = embed_photos(load("reference"), photos)
    print_quality("reference", tasks, reference)
    calibrated = {photo for a in read_articles(data / "luma") if not a.held_out for photo in a.photos}
    unseen = set(photos) - calibrated
    print_parity(f"{embedder.engine_name} against reference", cosines(vectors, reference, unseen))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--model", type=Path, help="a model folder; by default, the starter")
    parser.add_argument("--engine", help="by default, this machine's")
    arguments = parser.parse_args()
    main(arguments.data, arguments.model, arguments.engine)
