"""Good manners towards one photo host: a limit on requests, its Retry-After, and a rest when it is down."""

import asyncio
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

from pipeline.intake.failures import PhotoDelayedError

REST_SECONDS = 3
# A host that has answered nothing for this long is down, not slow.
DOWN_SECONDS = 10
HOSTS_REMEMBERED = 2000


class Host:
    def __init__(self, most_requests: int) -> None:
        self._most_requests = most_requests
        self._requests = asyncio.Semaphore(most_requests)
        self._asked_to_wait_until = self._resting_until = self._answered_at = 0.0
        self._silent_since: float | None = None
        self._silences = 0
        self._cause = ""
        self._turns = 0  # taken or waited for

    def is_idle(self) -> bool:
        return not self._turns and time.monotonic() >= max(self._asked_to_wait_until, self._resting_until)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Fails at once, with no request, while the host is to be left alone."""
        self._turns += 1
        try:
            async with self._requests:
                now = time.monotonic()
                if now < self._asked_to_wait_until:
                    raise PhotoDelayedError(self._cause, wait=self._asked_to_wait_until - now)
                if now < self._resting_until:
                    raise PhotoDelayedError(self._cause, host_down=self._is_down())
                yield
        finally:
            self._turns -= 1

    def answered(self) -> None:
        self._answered_at = time.monotonic()
        self._silent_since, self._silences, self._resting_until = None, 0, 0.0

    def asked_to_wait(self, cause: str, seconds: float) -> PhotoDelayedError:
        self._cause = cause
        self._asked_to_wait_until = max(self._asked_to_wait_until, time.monotonic() + seconds)
        return PhotoDelayedError(cause, wait=seconds)

    def failed(self, cause: str, began: float) -> PhotoDelayedError:
        """Counts against the host only where no other request has been answered since this one began."""
        if began > self._answered_at:
            self._cause = cause
            self._silent_since = self._silent_since or began
            self._silences += 1
            if self._silences >= self._most_requests:
                self._resting_until = time.monotonic() + REST_SECONDS
        return PhotoDelayedError(cause, host_down=self._is_down())

    def _is_down(self) -> bool:
        return self._silent_since is not None and time.monotonic() - self._silent_since >= DOWN_SECONDS


class Hosts:
    """Forgets the idle ones when there are many, since events may name ever new hosts."""

    def __init__(self, most_requests: int) -> None:
        self._most_requests = most_requests
        self._known: dict[Hashable, Host] = {}
        self._room = HOSTS_REMEMBERED

    def __getitem__(self, address: Hashable) -> Host:
        if address not in self._known:
            if len(self._known) >= self._room:
                self._known = {key: host for key, host in self._known.items() if not host.is_idle()}
                self._room = len(self._known) + HOSTS_REMEMBERED
            self._known[address] = Host(self._most_requests)
        return self._known[address]
