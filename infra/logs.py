"""Structured logs on stderr: JSON lines, or readable text on a terminal."""

import logging
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import structlog

LOG_BYTES = 16 * 1024 * 1024


def configure_logs(level: int = logging.INFO) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=shared))
    logging.basicConfig(handlers=[handler], level=level, force=True)
    logging.getLogger("httpx").setLevel(logging.WARNING)  # it reports every request


def rotate_logs(folder: Path) -> None:
    """Moves each large log's lines to `<name>.log.1`. By copying, since its process keeps the file open."""
    for path in folder.glob("*.log"):
        with suppress(OSError):  # a full disk must not take the supervisor down
            if path.stat().st_size > LOG_BYTES:
                try:
                    shutil.copyfile(path, f"{path}.1")
                finally:
                    os.truncate(path, 0)
