"""A service's Prometheus metrics and health check, over HTTP."""

import json
import threading
import time
from collections.abc import Iterable, Sequence
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

import structlog
from prometheus_client import Counter, Gauge, Histogram, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 300, 3600)
SIZES = (1, 4, 16, 64, 256, 1024, 4096, 16384)

RECORDS = Counter("fashiondna_records", "Records processed and committed.", ["stage"])
DEAD_LETTERS = Counter("fashiondna_dead_letters", "Dead letters written.", ["stage"])
OUTAGES = Counter("fashiondna_outages", "Times that a stage had to wait for a dependency.", ["stage"])
LAG = Gauge("fashiondna_lag_records", "Records that wait for this replica.", ["stage"])
OLDEST_WAITING = Gauge(
    "fashiondna_oldest_waiting_timestamp_seconds",
    "Of the oldest record read and not finished, or 0.",
    ["stage"],
)
BATCH_SIZE = Histogram("fashiondna_batch_records", "Records in a batch.", ["stage"], buckets=SIZES)
LATENCY = Histogram(
    "fashiondna_latency_seconds", "From a record's timestamp to its commit.", ["stage"], buckets=SECONDS
)

STARTING = "starting"

log = structlog.get_logger()


def measure_commit(stage: str, timestamps_ms: Sequence[int]) -> None:
    RECORDS.labels(stage).inc(len(timestamps_ms))
    if timestamps_ms:
        BATCH_SIZE.labels(stage).observe(len(timestamps_ms))
    latency, now = LATENCY.labels(stage), time.time()
    for timestamp in timestamps_ms:
        latency.observe(now - timestamp / 1000)


class Health:
    """Each stage reports on every turn of its loop, so a stuck one shows as well as a failing one."""

    STUCK_SECONDS = 120

    def __init__(self) -> None:
        self.lags: dict[str, int] = {}
        self._reports: dict[str, tuple[float, str | None]] = {}

    def report(self, stage: str, problem: str | None = None) -> None:
        self._reports[stage] = (time.monotonic(), problem)

    def report_lag(self, stage: str, records: int) -> None:
        self.lags[stage] = records
        LAG.labels(stage).set(records)

    def report_outage(self, stage: str, cause: Exception) -> None:
        log.warning("waiting for a dependency", stage=stage, cause=str(cause))
        OUTAGES.labels(stage).inc()
        self.report(stage, str(cause))
        self.lags.pop(stage, None)

    def forget(self, stage: str) -> None:
        self._reports.pop(stage, None)

    def problems(self) -> list[str]:
        now = time.monotonic()
        found = [
            problem or f"{stage} has not polled for {now - reported:.0f} s"
            for stage, (reported, problem) in list(self._reports.items())
            if problem or now - reported > self.STUCK_SECONDS
        ]
        return found if self._reports else [STARTING]


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """A line for every scrape would drown the log."""


def serve_monitoring(host: str, port: int, health: Health) -> None:
    """Serves `/health` (200 or 503) and `/metrics` until the process ends."""
    metrics = make_wsgi_app()

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] != "/health":
            return list(metrics(environ, start_response))
        problems = health.problems()
        start_response(
            "503 Service Unavailable" if problems else "200 OK", [("Content-Type", "application/json")]
        )
        return [json.dumps({"problems": problems}).encode()]

    server = make_server(host, port, app, ThreadingWSGIServer, _QuietHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
