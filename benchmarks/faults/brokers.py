"""A cluster of real Kafka brokers on this machine."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.system import eventually
from infra.embedded.broker import new_cluster_id, prepare_broker
from infra.embedded.children import problems
from infra.embedded.ports import LOOPBACK, claim_port
from infra.settings import Settings


class Broker:
    def __init__(self, command: list[str], folder: Path, port: int) -> None:
        self._command, self._folder, self.port = command, folder, port
        self.start()

    def start(self) -> None:
        with (self._folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self._command, cwd=self._folder, stdout=log, stderr=log)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def cluster(folder: Path, size: int) -> Iterator[list[Broker]]:
    """Each node is a broker and a controller. Every topic is on all of them, and a write needs a majority."""
    with ExitStack() as stack:
        ports = [[stack.enter_context(claim_port(0, folder)) for _ in range(2)] for _ in range(size)]
        voters = ",".join(f"{node}@{LOOPBACK}:{port}" for node, (_, port) in enumerate(ports, 1))
        shared = {
            "controller.quorum.voters": voters,
            **{
                f"{name}.replication.factor": str(size)
                for name in ("default", "offsets.topic", "transaction.state.log")
            },
            **dict.fromkeys(["min.insync.replicas", "transaction.state.log.min.isr"], str(size // 2 + 1)),
        }
        brokers, cluster_id = [], new_cluster_id()
        for node, (port, controller) in enumerate(ports, 1):
            settings = Settings(home=folder / "nodes" / str(node))
            command = prepare_broker(settings, port, controller, shared | {"node.id": str(node)}, cluster_id)
            brokers.append(Broker(command, settings.folder("kafka"), port))
            stack.callback(brokers[-1].kill)
        eventually(lambda: not any(problems("kafka", broker.port) for broker in brokers), 180)
        yield brokers
