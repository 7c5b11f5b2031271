"""The things that go wrong."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.servers import Server
from benchmarks.system import System, eventually
from fashiondna.services import SERVICES
from pipeline.model.folder import SPEC_FILE
from pipeline.model.starter import starter_model
from pipeline.registry import publish_model

MOST_REPLICAS = 3
# Only a disk this small is taken to be the run's own.
LARGEST_DISK_TO_FILL = 4 * 2**30


def publish_second_model(system: System) -> None:
    """The starter under the name v2, since a promotion does not care what a model has learnt."""
    with system.settings() as settings, TemporaryDirectory() as scratch:
        folder = shutil.copytree(starter_model(settings.cache).path, Path(scratch, "v2"))
        spec = json.loads((folder / SPEC_FILE).read_text())
        (folder / SPEC_FILE).write_text(json.dumps(spec | {"version": "v2"}))
        publish_model(settings, folder)


class Faults:
    """Each returns what it did."""

    def __init__(
        self, system: System, seed: int = 0, outside: Mapping[str, list[Server]] | None = None
    ) -> None:
        self._system, self._outside, self._chance = system, outside or {}, random.Random(seed)
        self._replicas: list[subprocess.Popen[str]] = []
        self._commands: list[subprocess.Popen[str]] = []
        self._wanted = "starter"
        self._promotion: subprocess.Popen[str] | None = None
        self._deck = self._deal()

    def any(self) -> str:
        return next(self._deck)()

    def kill(self) -> str:
        if (name := self._victim()) in self._outside:
            self._chance.choice(self._outside[name]).send_signal(signal.SIGKILL)
        else:
            self._child(name).kill()
        return f"killed {name}"

    def freeze(self) -> str:
        """For less than a group's session, or for more."""
        name, seconds = self._victim(), self._chance.choice([3, 3, 12])
        victim = self._chance.choice(self._outside[name]) if name in self._outside else self._child(name)
        with suppress(psutil.Error):
            try:
                victim.send_signal(signal.SIGSTOP)
                time.sleep(seconds)
            finally:
                victim.send_signal(signal.SIGCONT)
        return f"froze {name} for {seconds} s"

    def add_replica(self) -> str:
        if len(self._replicas) >= MOST_REPLICAS:
            return self.remove_replica()
        name = self._chance.choice([name for name in SERVICES if name != "web"])
        with (self._system.home / "logs" / f"{name}-replica.log").open("a") as log:
            self._replicas.append(self._system.spawn("run", name, stderr=log))
        return f"added a replica of {name}"

    def remove_replica(self) -> str:
        if not self._replicas:
            return self.add_replica()
        replica = self._replicas.pop(self._chance.randrange(len(self._replicas)))
        replica.send_signal(how := self._chance.choice([signal.SIGTERM, signal.SIGKILL]))
        self._commands.append(replica)
        return f"removed a replica by {how.name}"

    def promote(self) -> str:
        """The other version once the last promotion is through, or else none would get there in a busy run."""
        if self._promotion is None or self._promotion.poll() == 0:
            self._wanted = "v2" if self._wanted == "starter" else "starter"
        command = ["models", "promote", self._wanted, "--force", "--wait"]
        self._promotion = self._system.spawn(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._commands.append(self._promotion)
        return f"promoted {self._wanted}"

    def fill_disk(self) -> str:
        filler = self._system.home / "filler"
        try:
            with suppress(OSError), filler.open("ab", buffering=0) as file:
                os.posix_fallocate(file.fileno(), 0, max(shutil.disk_usage(filler).free - 2**24, 1))
                while file.write(bytes(2**16)):
                    pass
            time.sleep(6)
        finally:
            filler.unlink()
        return "filled the disk for 6 s"

    def close(self) -> None:
        for replica in self._replicas:
            replica.terminate()
        for process in (*self._replicas, *self._commands):
            process.wait()

    def _deal(self) -> Iterator[Callable[[], str]]:
        """In shuffled rounds, so that no seed leaves a kind out. The first has each kind once."""
        kinds: list[Callable[[], str]] = [
            self.kill,
            self.freeze,
            self.add_replica,
            self.remove_replica,
            self.promote,
        ]
        if shutil.disk_usage(self._system.home).total <= LARGEST_DISK_TO_FILL:
            kinds.append(self.fill_disk)
        later = [*kinds, *[self.kill] * 9, *[self.freeze] * 3, self.add_replica, self.remove_replica]
        for cards in chain([kinds], repeat(later)):
            yield from self._chance.sample(cards, len(cards))

    def _victim(self) -> str:
        main_line = sorted(
            {"kafka", "milvus", "router", "intake", "worker", "indexer", "lake", *self._outside}
        )
        return self._chance.choice([*main_line, *main_line, *SERVICES])

    def _child(self, name: str) -> psutil.Process:
        """Waits for one that is still being restarted."""

        def alive() -> psutil.Process | None:
            with suppress(psutil.Error):
                process = psutil.Process(self._system.pids()[name])
                return process if process.status() != psutil.STATUS_ZOMBIE else None
            return None

        found = eventually(alive)
        assert found
        return found
