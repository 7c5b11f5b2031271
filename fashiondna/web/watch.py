"""Noticing that a server is down before a request has to.

Its client waits up to a minute for it. A few dozen such requests would take every thread, and hold up the rest.
"""

import threading
import time
from collections.abc import Callable

from infra.errors import UnavailableError, one_line

ASK_SECONDS = 1
SILENCE_SECONDS = 10


class Watch:
    """Calls `ask` in a thread of its own, until `stop`."""

    def __init__(self, server: str, ask: Callable[[], object], stop: threading.Event) -> None:
        self._server, self._answered, self._failure = server, time.monotonic(), ""
        threading.Thread(target=self._run, args=(ask, stop), daemon=True).start()

    def check(self) -> None:
        if (silence := time.monotonic() - self._answered) > SILENCE_SECONDS:
            raise UnavailableError(self._failure or f"{self._server} has not answered for {silence:.0f} s")

    def _run(self, ask: Callable[[], object], stop: threading.Event) -> None:
        while not stop.wait(ASK_SECONDS):
            try:
                ask()
                self._answered, self._failure = time.monotonic(), ""
            except Exception as error:  # of any kind, since a watch that died would refuse requests for ever
                self._failure = one_line(error)
