"""Real servers on this machine that are not `up`'s own: Kafka brokers, the Milvus server, and SeaweedFS for S3."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.system import System, eventually, repeating
from infra.embedded.broker import new_cluster_id, prepare_broker
from infra.embedded.children import is_listening, kill_group
from infra.embedded.ports import LOOPBACK, claim_port
from infra.settings import Settings

# `make stores` installs them there.
TOOLS = Path(sys.prefix, "stores", "bin")
MILVUS_PORT, S3_PORT = 19530, 8333
S3_ENV = {
    "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{S3_PORT}",
    "AWS_ALLOW_HTTP": "true",
    "AWS_REGION": "us-east-1",
    "AWS_ACCESS_KEY_ID": "shop",
    "AWS_SECRET_ACCESS_KEY": "s3-s3cret-key",
}
STORE_SETTINGS = {
    "milvus": f"http://{LOOPBACK}:{MILVUS_PORT}",
    "milvus_token": "root:Milvus",  # what a new server starts with
    "lake": "s3://shop/lake",
    "store": "s3://shop/store",
}


class Server:
    """A process, with whatever it starts."""

    def __init__(
        self, command: Sequence[object], folder: Path, port: int, env: Mapping[str, str] | None = None
    ) -> None:
        self._command, self._folder, self._env, self.port = command, folder, env or {}, port
        folder.mkdir(parents=True, exist_ok=True)
        self.start()

    def start(self) -> None:
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                list(map(str, self._command)),
                cwd=self._folder,
                env={**os.environ, **self._env},
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def revive(self) -> None:
        """After a kill, or a crash of its own."""
        if self._process.poll() is not None:
            self.close()
            self.start()

    def send_signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def is_listening(self) -> bool:
        if self._process.poll() is not None:
            raise SystemExit(f"a server has ended: see {self._folder / 'log'}")
        return is_listening(self.port)

    def close(self) -> None:
        kill_group(self._process.pid)
        self._process.wait()


@contextmanager
def _serving(servers: Iterator[Server]) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        started = []
        for server in servers:
            stack.callback(server.close)
            started.append(server)
        eventually(lambda: all(server.is_listening() for server in started), 180)

        def revive(_turn: int) -> None:
            """As an orchestrator would. The Milvus server also ends itself after a long freeze."""
            for server in started:
                server.revive()

        with repeating(revive, every=3):
            yield started


@contextmanager
def kafka_cluster(folder: Path, size: int) -> Iterator[list[Server]]:
    """Each node is a broker and a controller. Every topic is on all of them, and a write needs a majority."""
    with ExitStack() as stack:
        ports = [[stack.enter_context(claim_port(0, folder)) for _ in range(2)] for _ in range(size)]
        voters = ",".join(f"{node}@{LOOPBACK}:{port}" for node, (_, port) in enumerate(ports, 1))
        shared = {
            "controller.quorum.voters": voters,
            "broker.session.timeout.ms": "3000",
            **{
                f"{name}.replication.factor": str(size)
                for name in ("default", "offsets.topic", "transaction.state.log")
            },
            **dict.fromkeys(["min.insync.replicas", "transaction.state.log.min.isr"], str(size // 2 + 1)),
        }
        cluster_id = new_cluster_id()

        def node(number: int, port: int, controller: int) -> Server:
            settings, own = Settings(home=folder / "nodes" / str(number)), {"node.id": str(number)}
            command = prepare_broker(settings, port, controller, shared | own, cluster_id)
            return Server(command, settings.folder("kafka"), port)

        yield stack.enter_context(_serving(node(number, *its) for number, its in enumerate(ports, 1)))


def why_no_stores() -> str | None:
    if missing := [name for name in ("milvus-server", "weed") if not shutil.which(name, path=TOOLS)]:
        return f"{' and '.join(missing)} not found: run `make stores`"
    if [name for name, card in psutil.net_if_stats().items() if card.isup] != ["lo"]:
        return "the Milvus server listens on every address: run this under `python -m benchmarks.isolated`"
    return None


@contextmanager
def stores(folder: Path) -> Iterator[dict[str, list[Server]]]:
    """The servers that STORE_SETTINGS and S3_ENV name."""
    if cause := why_no_stores():
        raise SystemExit(cause)

    def each() -> Iterator[Server]:
        milvus = [TOOLS / "milvus-server", "--data", folder / "milvus", "--proxy-port", MILVUS_PORT]
        yield Server([*milvus, "--authorization-enabled", "true"], folder / "milvus", MILVUS_PORT)
        weed = [TOOLS / "weed", "mini", "-dir=.", f"-ip={LOOPBACK}", f"-s3.port={S3_PORT}"]
        yield Server([*weed, "-webdav=false", "-admin.ui=false"], folder / "s3", S3_PORT, S3_ENV)

    with _serving(each()) as (milvus, s3):
        bucket = "s3.bucket.create -name shop"
        subprocess.run([TOOLS / "weed", "shell"], input=bucket, text=True, capture_output=True, check=True)
        yield {"milvus": [milvus], "s3": [s3]}


@contextmanager
def deployed(
    folder: Path, brokers: int = 1, real_stores: bool = False, **settings: str
) -> Iterator[tuple[System, dict[str, list[Server]]]]:
    """A home that is not started yet, with its outside servers by name. One broker is the embedded one."""
    with ExitStack() as stack:
        servers = stack.enter_context(stores(folder)) if real_stores else {}
        if brokers > 1:
            servers["kafka"] = stack.enter_context(kafka_cluster(folder, brokers))
            settings["kafka"] = ",".join(f"{LOOPBACK}:{node.port}" for node in servers["kafka"])
        system = System(folder / "home", **(STORE_SETTINGS if real_stores else {}), **settings)
        system.env |= S3_ENV if real_stores else {}
        yield system, servers
