"""Milvus Lite as a server: `python -m infra.embedded.milvus_lite FOLDER PORT`."""

import gc
import logging
import os
import shutil
import signal
import sys
from errno import EDQUOT, EFBIG, EIO, ENOSPC
from pathlib import Path

import psutil

from infra.embedded.ports import LOOPBACK


def recover(data: Path, marker: Path) -> None:
    """Mends what an unclean stop left. The marker holds the boot time of a server that never closed."""
    if not marker.exists():
        return
    if abs(float(marker.read_text() or 0) - psutil.boot_time()) > 5:
        # The machine went down, and Lite does not fsync its log. The indexer refills an empty index.
        shutil.rmtree(data, ignore_errors=True)
    for derived in list(data.rglob("*.idx")):  # a half-written one blocks loading
        derived.unlink()


class _EndOnFailedWrite(logging.StreamHandler):  # type: ignore[type-arg]
    """Lite would append behind the torn record, where its recovery never reads."""

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        if record.exc_info and getattr(record.exc_info[1], "errno", None) in (ENOSPC, EDQUOT, EFBIG, EIO):
            os._exit(1)


def serve(folder: Path, port: int) -> None:
    # Searches scan unflushed rows slowly, so keep few of them.
    os.environ.setdefault("MILVUS_LITE_MEMTABLE_MEMORY_LIMIT_BYTES", str(4 * 1024 * 1024))
    from milvus_lite.adapter.grpc.server import run_server

    logging.basicConfig(handlers=[_EndOnFailedWrite()], format="%(message)s")
    # Each row is a few short-lived objects, and the default threshold spends much time looking for cycles.
    gc.freeze()
    gc.set_threshold(50_000)
    folder.mkdir(parents=True, exist_ok=True)  # someone may have deleted it since `up`
    data, marker = folder / "data", folder / "running"
    recover(data, marker)
    with marker.open("w") as file:
        file.write(str(psutil.boot_time()))
        file.flush()
        os.fsync(file.fileno())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)  # Lite closes cleanly on KeyboardInterrupt
    # With several workers, concurrent writes corrupt its log and a kill loses acknowledged rows.
    run_server(str(data), LOOPBACK, port, max_workers=1)
    marker.unlink()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]))
