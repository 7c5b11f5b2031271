"""The things that go wrong."""

import json
import random
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.faults.brokers import Broker
from benchmarks.system import System, eventually
from fashiondna.services import SERVICES
from infra.settings import Settings
from pipeline.model.folder import SPEC_FILE
from pipeline.model.starter import starter_model
from pipeline.registry import publish_model

MOST_REPLICAS = 3
# Only a disk this small is taken to be the run's own.
LARGEST_DISK_TO_FILL = 4 * 2**30


def publish_second_model(system: System) -> None:
    """The starter under the name v2, since a promotion does not care what a model has learnt."""
    settings = Settings(home=system.home)
    with TemporaryDirectory() as scratch:
        folder = shutil.copytree(starter_model(settings.cache).path, Path(scratch, "v2"))
        spec = json.loads((folder / SPEC_FILE).read_text())
        (folder / SPEC_FILE).write_text(json.dumps(spec | {"version": "v2"}))
        publish_model(settings, folder)


class Faults:
    """Each returns what it did."""

    def __init__(self, system: System, brokers: list[Broker], seed: int) -> None:
        self._system, self._brokers, self._chance = system, brokers, random.Random(seed)
        self._replicas: list[subprocess.Popen[str]] = []
        self._commands: list[subprocess.Popen[str]] = []
        self._live = "starter"

    def any(self) -> str:
        weights: dict[Callable[[], str], float] = {
            self.kill: 10,
            self.freeze: 4,
            self.add_replica: 2,
            self.remove_replica: 2,
            self.promote: 0.7,
            self.fill_disk: 0.7 * (shutil.disk_usage(self._system.home).total <= LARGEST_DISK_TO_FILL),
        }
        return self._chance.choices(list(weights), list(weights.values()))[0]()

    def kill(self, name: str | None = None) -> str:
        name = name or self._victim()
        if name == "kafka" and self._brokers:
            (broker := self._chance.choice(self._brokers)).kill()
            time.sleep(self._chance.uniform(0, 5))
            broker.start()
        else:
            self._signal(name, signal.SIGKILL)
        return f"killed {name}"

    def freeze(self) -> str:
        """For less than a group's session, or for more."""
        name, seconds = self._victim(), self._chance.choice([3, 3, 12])
        process = self._signal(name, signal.SIGSTOP)
        try:
            time.sleep(seconds)
        finally:
            with suppress(psutil.Error):
                process.resume()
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
        self._live = "v2" if self._live == "starter" else "starter"
        command = ["models", "promote", self._live, "--force"]
        self._commands.append(
            self._system.spawn(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )
        return f"promoted {self._live}"

    def fill_disk(self) -> str:
        filler = self._system.home / "filler"
        try:
            with suppress(OSError), filler.open("wb", buffering=0) as file:
                while file.write(bytes(2**20)):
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

    def _victim(self) -> str:
        main_line = ["kafka", "milvus", "router", "intake", "worker", "indexer", "lake"]
        return self._chance.choice([*main_line, *main_line, *SERVICES])

    def _signal(self, name: str, number: signal.Signals) -> psutil.Process:
        """Waits for a victim that is still being restarted."""

        def send() -> psutil.Process | None:
            with suppress(psutil.Error):
                is_outside = name == "kafka" and self._brokers
                pid = (
                    self._chance.choice(self._brokers).process.pid
                    if is_outside
                    else self._system.pids()[name]
                )
                if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                    process.send_signal(number)
                    return process
            return None

        found = eventually(send)
        assert found
        return found
