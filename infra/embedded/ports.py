"""Choosing ports, so that two homes can run side by side."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

LOOPBACK = "127.0.0.1"


def listen(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def http_address(host: str, port: int) -> str:
    """Where this machine reaches a server that listens on `host`."""
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def claim_port(preferred: int, locks: Path | None = None, host: str = LOOPBACK) -> Iterator[int]:
    """The preferred port, or a free one where it is taken.

    With a `locks` folder, other homes leave the port alone even while its server is starting or restarting.
    """
    with ExitStack() as held:
        for candidate in (preferred, *[0] * 20):
            with suppress(OSError):  # filelock's Timeout is one too
                with listen(host, candidate) as probe:
                    port = probe.getsockname()[1]
                if locks:
                    held.enter_context(FileLock(locks / f"{port}.lock", blocking=False))
                break
        else:
            raise OSError(f"cannot listen on {host}")
        yield port
