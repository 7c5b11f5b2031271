"""How long work reports to whoever started it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

Progress = Callable[[str, Callable[[], int]], AbstractContextManager[Callable[[int], None]]]


def _ignore(_: object) -> None:
    pass


def _no_progress(work: str, count: Callable[[], int]) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(_ignore)


class Console(NamedTuple):
    """Silent by default. Both are module-level functions, so that a training process can be handed them."""

    say: Callable[[str], None] = _ignore
    progress: Progress = _no_progress
