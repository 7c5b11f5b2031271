"""The partitions that one process scores for one model version, and the fit that it scores them with."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import structlog

from infra import monitoring
from infra.errors import FashionDNAError, UnavailableError
from infra.service import Context
from pipeline.promotion.fitted import Fitted
from pipeline.scoring.app import Fetch
from pipeline.scoring.fits import LiveFit, load_fit
from pipeline.scoring.partition import Partition
from pipeline.scoring.scorer import Scorer

log = structlog.get_logger()


class Replica:
    """`owned` gives the partitions that are this process's now, or None before it has joined its group."""

    def __init__(
        self, context: Context, scorer: Scorer[Any], version: str, owned: Callable[[], set[int] | None]
    ) -> None:
        self._kafka, self._health = context.kafka, context.health
        self._scorer, self._version, self._owned = scorer, version, owned
        self._fitted = Fitted(context.settings, scorer.name)
        self._live: LiveFit | None = None
        self._seen: str | None = None
        # Names the group in transactions, and never joins.
        self._group = context.kafka.consumer(scorer.name, {})
        self._partitions: dict[int, Partition] = {}
        self._pool = ThreadPoolExecutor(4)  # a partition's turn is largely waiting for the broker
        self._lock, self._closed = threading.Lock(), threading.Event()

    def process(self, fetches: Sequence[Fetch]) -> None:
        """Returns when they are committed or no longer ours, through any outage. With none, it only keeps house."""
        name = self._scorer.name
        with self._lock:
            oldest = min((fetch.records[0].timestamp_ms for fetch in fetches), default=0)
            monitoring.OLDEST_WAITING.labels(name).set(oldest / 1000)
            while not self._closed.is_set():
                try:
                    with self._kafka.reachable():
                        self._process(fetches)
                    return
                except UnavailableError as error:
                    self._health.report_outage(name, error)
                    self._partitions.clear()
                    self._closed.wait(2)  # long enough to hear of a rebalance, before fencing a new owner
                except Exception:
                    self._closed.set()  # a state may be ahead of its position, and must never be committed
                    raise

    def offsets(self) -> dict[int, int]:
        """Of the next feedback record to count."""
        return {number: partition.position.feedback for number, partition in list(self._partitions.items())}

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._partitions.clear()
            self._pool.shutdown()
            self._group.close()

    def _process(self, fetches: Sequence[Fetch]) -> None:
        name, owned = self._scorer.name, self._owned()
        if owned is None:
            self._health.report(name, monitoring.STARTING)
            return
        self._refresh_fit()
        self._partitions = {number: held for number, held in self._partitions.items() if number in owned}
        turns = [
            self._pool.submit(self._turn, number, own)
            for number in owned
            if (own := [fetch for fetch in fetches if fetch.records[0].partition == number])
            or not (number in self._partitions and self._partitions[number].follows(self._live))
        ]
        for turn in wait(turns).done:
            turn.result()
        self._health.report(name)

    def _turn(self, number: int, fetches: Sequence[Fetch]) -> None:
        if (partition := self._partitions.get(number)) is None:
            partition = Partition(self._kafka, self._scorer, self._version, number, self._group)
            self._partitions[number] = partition
            log.info(
                "consuming", stage=self._scorer.name, partition=number, offset=partition.position.feedback
            )
        for _ in () if partition.follows(self._live) else partition.follow(self._live):
            if self._closed.is_set():
                return
            self._health.report(self._scorer.name)
        monitoring.measure_commit(
            self._scorer.name, [record.timestamp_ms for record in partition.process(fetches)]
        )

    def _refresh_fit(self) -> None:
        if (changed := self._fitted.stamp(self._version)) == self._seen:
            return
        try:
            self._live = load_fit(self._kafka.settings, self._scorer, self._version)
        except UnavailableError:
            raise
        except FashionDNAError as error:
            # The service must stay up, or `up` would fail and nobody could fit again.
            log.error("nothing is scored", stage=self._scorer.name, cause=str(error))
            self._live = None
        self._seen = changed
