"""Failures that a person can act on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class FashionDNAError(Exception):
    """The message is one line that names the cause. The command line prints it with no traceback."""


class NotFoundError(FashionDNAError):
    """What was asked for, such as an article, does not exist."""


class UnavailableError(FashionDNAError):
    """One of our own dependencies is down. Services wait for it, and never blame the record."""


@contextmanager
def depending_on(dependency: str, *failures: type[BaseException]) -> Iterator[None]:
    """Turns a client library's failures into UnavailableError."""
    try:
        yield
    except failures as error:
        raise UnavailableError(
            f"{without_credentials(dependency)} is unavailable: {one_line(error)}"
        ) from error


def without_credentials(text: str) -> str:
    """Drops `user:password@` from any URL in it."""
    return re.sub(r"://[^/\s]*@", "://", text)


def one_line(error: BaseException) -> str:
    message = str(error).partition("Debug source:")[0]  # the object store's client appends a dump
    return without_credentials(" ".join(message.split()))[:500] or type(error).__name__
