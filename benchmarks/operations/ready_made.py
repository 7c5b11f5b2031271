"""Simulated embeddings, to fill the stores without running the network."""

from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from infra.kafka.records import Output
from schemas import topics
from schemas.records import DIMENSIONS, STARTER, Embedding
from schemas.revisions import make_stamp, position

RECORDS = 100_000


def random_vectors(count: int, seed: int = 0) -> NDArray[np.float32]:
    vectors = np.random.default_rng(seed).normal(size=(count, DIMENSIONS)).astype(np.float32)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def ready_made(number: int, vector: NDArray[np.float32]) -> Output:
    stamp = make_stamp(datetime.now(UTC), position(0, number))
    record = Embedding(
        article_id=f"A{number}",
        title=f"Article number {number}",
        source="benchmark",
        attributes={
            "colour": [f"colour {number % 20}"],
            "category": [f"kind {number % 50}"],
            "brand": [f"{number % 1000}"],
        },
        origin=stamp,
        revision=stamp,
        photos=[f"photos/00/{number:032}/{number:032}.jpg"],
        model_version=STARTER,
        embedding=vector.tolist(),
    )
    return Output(topics.embeddings(STARTER), record.article_id, record.model_dump_json().encode())
