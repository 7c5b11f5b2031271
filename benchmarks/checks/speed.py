"""What a large catalogue costs, on simulated records: vectors around 2,000 centres, six attributes, no photos."""

import time
from collections.abc import Iterator
from itertools import islice
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.checks.records import record_of
from consumers.checks.checking import Checking
from consumers.checks.labelled import Labelled
from consumers.checks.learning import learn_looks
from consumers.checks.pacing import take_the_back_seat
from consumers.checks.stage import ARTICLES_AT_ONCE
from infra.kafka import groups
from infra.kafka.records import Record
from infra.settings import Settings
from infra.stores.objects import Objects
from pipeline.model.folder import Floats
from schemas.records import DIMENSIONS, STARTER

ARTICLES, CENTRES = 100_000, 2000
VALUES = {"brand": 500, "category": 50, "colour": 25, "pattern": 10, "gender": 4, "season": 4}
COPY_COSINE = 0.85


def speed() -> Iterator[tuple[str, str]]:
    take_the_back_seat()
    chance = np.random.default_rng(0)
    centres = chance.integers(CENTRES, size=ARTICLES)
    vectors = _unit(chance.standard_normal((CENTRES, DIMENSIONS), np.float32))[centres]
    vectors = _unit(vectors + _unit(chance.standard_normal(vectors.shape, np.float32)))
    memory = psutil.Process().memory_info().rss
    with TemporaryDirectory() as home:
        checking = Checking(groups.checks(STARTER), [0], Objects(Settings(home=home)))
        records, costs = _records(vectors, centres.tolist()), []
        while batch := list(islice(records, ARTICLES_AT_ONCE)):
            began = time.process_time()
            checking.learn(batch)
            checking.press([record.key for record in batch], unseen=True)
            checking.check(0)
            costs.append(time.process_time() - began)
        tenth = len(costs) // 10
        first, last = (
            1000 * sum(some) / tenth / ARTICLES_AT_ONCE for some in (costs[:tenth], costs[-tenth:])
        )
        yield f"Indexing {ARTICLES:,} articles and finding their candidates", f"{sum(costs):.0f} CPU s"
        yield "An article of the first tenth, and of the last", f"{first:.2f} ms, {last:.2f} ms"
        yield "Memory for them", f"{(psutil.Process().memory_info().rss - memory) >> 20} MiB"

        noise = _unit(chance.standard_normal((2000, DIMENSIONS), np.float32))
        copies = _unit(vectors[:2000] + np.tan(np.arccos(COPY_COSINE)) * noise)
        nearest = checking.catalogue.neighbours.nearest(copies, 1, 0)
        found = np.mean([near == [f"A{number}"] for number, near in enumerate(nearest)])
        yield f"A copy at cosine {COPY_COSINE} finds its original", f"{found:.3f}"

        began = time.process_time()
        checking.looks = learn_looks(
            Labelled.of(vars(each), checking.verdicts) for each in checking.catalogue
        )
        yield "Fitting the tag checks", f"{time.process_time() - began:.0f} CPU s"
        began = time.process_time()
        checking.sweep([0], unseen=False)
        while checking.due:
            checking.check(ARTICLES_AT_ONCE)
        yield "Judging every article under the new fit", f"{time.process_time() - began:.0f} CPU s"


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def _records(vectors: Floats, centres: list[int]) -> Iterator[Record]:
    for number, (vector, centre) in enumerate(zip(vectors, centres, strict=True)):
        attributes = {name: [f"{name} {centre % count}"] for name, count in VALUES.items()}
        value = record_of(f"A{number}", vector, attributes=attributes).model_dump_json().encode()
        yield Record("embeddings", 0, number, f"A{number}", value, 0, {})
