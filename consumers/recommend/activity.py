"""What goes on in the shop, kept up to date in memory from the first request on."""

import atexit
import threading
import time

import structlog

from consumers.recommend.feedback import Feedback
from consumers.recommend.withdrawals import Revisions
from infra.kafka.cluster import Kafka
from infra.kafka.reading import Tail
from schemas import topics

CHECK_SECONDS = 0.5
# Past this, a request updates for itself, and so fails while a store is down: old stock is not served.
STALE_SECONDS = 5
REST_PER_WORK = 3

log = structlog.get_logger()


class Activity:
    def __init__(self, kafka: Kafka) -> None:
        self._kafka, self._lock, self._stop = kafka, threading.Lock(), threading.Event()
        with kafka.reachable():
            self.revisions = Revisions(kafka)
            self._articles = Tail(kafka, [topics.ARTICLES], self.revisions.ends)
        self.feedback, self._updated = Feedback(kafka.settings), -float("inf")
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()
        atexit.register(self.close)  # a thread that is inside Delta as Python ends would abort the process

    def catch_up(self, fully: bool = False) -> None:
        """`fully` waits for everything that the stores have now."""
        since = time.monotonic() - (0 if fully else STALE_SECONDS)
        if self._updated < since:
            with self._lock, self._kafka.reachable():
                if self._updated < since:
                    began = time.monotonic()
                    self.revisions.take(self._articles.poll(0))
                    self.feedback.update()
                    self._updated = began

    def _follow(self) -> None:
        rest, failing = CHECK_SECONDS, False
        while not self._stop.wait(rest):
            began = time.monotonic()
            try:
                self.catch_up(fully=True)
                failing = False
            except Exception as error:  # requests meet it too, once it lasts
                if not failing:
                    log.warning("cannot follow the feedback", cause=str(error))
                failing = True
            rest = min(max(REST_PER_WORK * (time.monotonic() - began), CHECK_SECONDS), STALE_SECONDS / 2)

    def close(self) -> None:
        if not self._stop.is_set():
            self._stop.set()
            self._thread.join(STALE_SECONDS)
            self._articles.close()
