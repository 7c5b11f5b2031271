"""The drawn shop, grown with simulated articles and feedback, and the files that its users would bring."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from PIL import Image

from benchmarks.clips import drift, write_clip
from benchmarks.system import System
from infra.kafka.cluster import Kafka
from infra.kafka.records import Output
from producers.sample_shop import draw_shop
from schemas import topics
from schemas.records import STARTER, Embedding

EVENTS_PER_ARTICLE, FEWEST_EVENTS = 10, 20_000
EVENTS_PER_VISIT, EVENTS_PER_CUSTOMER = 4, 20


class Shop:
    def __init__(self, folder: Path, simulated: int) -> None:
        self.folder, self.system, self._simulated = folder, System(folder / "home"), simulated
        self.catalog = draw_shop(folder / "drawn")
        drawn = [json.loads(line) | {"source": "shop"} for line in self.catalog.read_text().splitlines()]
        self.catalog.write_text("".join(json.dumps(each) + "\n" for each in drawn))
        self.ids: list[str] = [each["article_id"] for each in drawn]
        self.photos: list[Path] = [self.catalog.parent / each["images"][0] for each in drawn]
        self.clip = write_clip(folder / "clip.mp4", drift(Image.open(self.photos[0]), 3, (640, 480)))
        self.coco = self._write_coco()
        self.feedback = self._write_feedback([*self.ids, *(f"A{number}" for number in range(simulated))])

    def fill(self) -> None:
        """Each simulated article is a drawn one with noise on its vector, and has no photo."""
        system, chance = self.system, np.random.default_rng(0)
        system.run("onboard", self.catalog, "--wait")
        drawn = list(map(Embedding.model_validate, system.in_topic().values()))

        def copy(number: int) -> Embedding:
            model = drawn[number % len(drawn)]
            vector = model.embedding + chance.normal(0, 0.06, len(model.embedding))
            changes = {
                "article_id": f"A{number}",
                "style_id": f"A{number // 3}",
                "photos": [f"photos/00/{number:032}/{number:032}.jpg"],
                "embedding": (vector / np.linalg.norm(vector)).astype(np.float32).tolist(),
            }
            return model.model_copy(update=changes)

        def output(topic: topics.Topic, record: Embedding) -> Output:
            fields = set(topic.record.model_fields)
            value = record.model_dump_json(include=fields).encode()
            return Output(topic, record.article_id, value, {topics.REVISION_HEADER: record.revision})

        with system.settings() as settings:
            kafka, copies = Kafka(settings), list(map(copy, range(self._simulated)))
        kafka.publish(output(topics.embeddings(STARTER), each) for each in copies)
        system.restart("worker")  # it then finds them in its topic, and skips them
        kafka.publish(output(topics.ARTICLES, each) for each in copies)
        system.publish({"article_id": "broken", "images": ["store://absent.jpg"]})
        system.settle(3600)

    def _write_coco(self) -> Path:
        coco: dict[str, list[Any]] = {
            "images": [],
            "annotations": [],
            "categories": [{"id": 1, "name": "garment"}],
        }
        for number, path in enumerate(self.photos[:12]):
            width, height = Image.open(path).size
            box = [0.15 * width, 0.1 * height, 0.7 * width, 0.8 * height]
            coco["images"].append({"id": number, "file_name": str(path.relative_to(self.folder))})
            coco["annotations"].append({"image_id": number, "category_id": 1, "bbox": box})
        (path := self.folder / "coco.json").write_text(json.dumps(coco))
        return path

    def _write_feedback(self, article_ids: list[str]) -> Path:
        """Two years of visits at random, with a few articles far more popular than the rest."""
        chance, count = np.random.default_rng(1), max(EVENTS_PER_ARTICLE * len(article_ids), FEWEST_EVENTS)
        visits = count // EVENTS_PER_VISIT
        customers = chance.integers(count // EVENTS_PER_CUSTOMER, size=visits).repeat(EVENTS_PER_VISIT)
        seconds = chance.integers(730 * 86_400, size=visits).repeat(EVENTS_PER_VISIT)
        size, kind = len(customers), pl.col("kind")
        events = pl.DataFrame(
            {
                "article_id": pl.Series(article_ids).gather(
                    (len(article_ids) * chance.random(size) ** 2).astype(int)
                ),
                "occurred_at": datetime.now(UTC) - pl.Series(seconds * 1000).cast(pl.Duration("ms")),
                "kind": chance.choice(["view", "sale", "return", "rating"], size, p=[0.2, 0.5, 0.1, 0.2]),
                "customer_id": [f"C{number}" for number in customers],
                "segment": np.array(["classic", "sporty"])[customers % 2],
                "fit": chance.choice(["too_small", "too_large", "ok"], size),
                "positive": chance.random(size) < 0.6,
            }
        ).with_columns(
            fit=pl.when(kind == "return").then("fit"), positive=pl.when(kind == "rating").then("positive")
        )
        events.write_csv(path := self.folder / "feedback.csv")
        return path
