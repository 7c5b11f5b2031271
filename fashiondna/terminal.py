"""What commands share: settings, options, and output with results on stdout and all else on stderr."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from infra.kafka.cluster import Kafka
    from infra.settings import Settings

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
LOGGED_PROGRESS_SECONDS = 5

T = TypeVar("T")


def load() -> "Settings":
    from infra.logs import configure_logs
    from infra.settings import load_settings

    configure_logs()
    return load_settings()


@contextmanager
def connected() -> Iterator["Kafka"]:
    from infra.kafka.cluster import Kafka

    kafka = Kafka(load())
    with kafka.reachable():
        yield kafka


def pairs(texts: Iterable[str] | None, option: str) -> list[tuple[str, str]]:
    split = [text.partition("=") for text in texts or ()]
    for name, equals, _ in split:
        if not name or not equals:
            raise FashionDNAError(f"{option} takes NAME=VALUE, not {name + equals!r}")
    return [(name, value) for name, _, value in split]


def plain(value: object) -> str:
    """A title or an id must not be able to send commands to the terminal."""
    return "".join(char if char.isprintable() else " " for char in ("" if value is None else str(value)))


def say(text: str) -> None:
    print(plain(text), file=sys.stderr)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(headings), *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def counting(items: Iterable[T], update: Callable[[int], None]) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        update(done)
        yield item


@contextmanager
def progress(work: str, count: Callable[[], int]) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the number done. `count` runs aside, and only if the work turns out long."""
    began = shown = time.monotonic()
    on_terminal = sys.stderr.isatty()
    total: list[int] = []

    def find_total() -> None:
        with suppress(FashionDNAError):  # the work itself will meet the same error
            total.append(count())

    counter = threading.Timer(1, find_total)
    counter.daemon = True
    counter.start()

    def update(done: int) -> None:
        nonlocal shown
        now = time.monotonic()
        if now - shown < (0.2 if on_terminal else LOGGED_PROGRESS_SECONDS) or not done:
            return
        shown, rate = now, done / (now - began)
        left = (
            f" of {total[0]:,}, {timedelta(seconds=int(max(total[0] - done, 0) / rate))} left"
            if any(total)
            else ""
        )
        line = f"{work}: {done:,}{left} ({rate:.1f}/s)"
        print(f"\x1b[K{line}" if on_terminal else line, end="\r" if on_terminal else "\n", file=sys.stderr)

    try:
        yield update
    finally:
        counter.cancel()
        if on_terminal:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
