"""The resident service. It only watches the clock: the work is a child process's, which gives its memory back."""

import subprocess
import threading
import time
from datetime import date, datetime

import structlog

from consumers.design.nights import Nights, due_night
from infra.embedded.children import PYTHON
from infra.service import Context, Task
from infra.stores.objects import Objects

NAME = "design"
LOOK_SECONDS = 10
# After a failure, and twice as long after each further one.
FIRST_PAUSE, LONGEST_PAUSE = 120, 3600

log = structlog.get_logger()


class Nightly(Task):
    def __init__(self, context: Context) -> None:
        self._settings = context.settings
        self._health, self._nights = context.health, Nights(Objects(context.settings))
        self._pause, self._paused_until = FIRST_PAUSE, 0.0

    def run(self, stop: threading.Event) -> None:
        self._nights.begin(self._due())
        self._health.report(NAME)
        while not stop.wait(LOOK_SECONDS):
            self._health.report(NAME)
            if time.monotonic() >= self._paused_until:
                self.look(stop)

    def look(self, stop: threading.Event) -> None:
        night = self._due()
        if self._settings.design_nightly and (claim := self._nights.claim(night)):
            if self._work([night.isoformat()], claim, stop):
                self._nights.finish(night)
        elif self._nights.unsent():
            self._work([], None, stop)

    def _due(self) -> date:
        at = self._settings.design_at
        return due_night(datetime.now(at.tzinfo), at.replace(tzinfo=None))

    def _work(self, arguments: list[str], claim: str | None, stop: threading.Event) -> bool:
        with subprocess.Popen([*PYTHON, "consumers.design.night", *arguments]) as child:
            try:
                renewed = time.monotonic()
                while child.poll() is None and not stop.wait(0.2):
                    self._health.report(NAME)
                    if claim and time.monotonic() - renewed > LOOK_SECONDS:
                        self._nights.renew(claim)
                        renewed = time.monotonic()
            finally:
                child.kill()  # a run is all or nothing, so there is nothing to finish
        if child.returncode and not stop.is_set():
            log.error(
                "the design job failed, and will be tried again", seconds=self._pause, code=child.returncode
            )
            self._paused_until = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, LONGEST_PAUSE) if child.returncode else FIRST_PAUSE
        return not child.returncode
