"""How different the latest embeddings are. A model that has collapsed raises no error."""

import threading
from collections import deque

import numpy as np
from prometheus_client import Gauge

from pipeline.model.folder import Floats

LATEST, FEWEST = 256, 16

SPREAD = Gauge(
    "fashiondna_embedding_spread", "One less the mean cosine of the latest embeddings.", ["version"]
)


class Spread:
    def __init__(self, version: str) -> None:
        self._version, self._lock = version, threading.Lock()
        self._latest: deque[Floats] = deque(maxlen=LATEST)

    def observe(self, vectors: list[Floats]) -> None:
        with self._lock:
            self._latest += vectors
            if len(self._latest) >= FEWEST:
                mean = np.mean(self._latest, axis=0)
                SPREAD.labels(self._version).set(1 - float(mean @ mean))

    def close(self) -> None:
        """Or the alert on a collapsed version would go on after it is retired."""
        SPREAD.remove(self._version)
