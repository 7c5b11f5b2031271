"""A FashionDNA home, driven as its users drive it: by the command line and stock clients.

The benchmarks and the end-to-end tests share it.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar
from unittest.mock import patch

import pyarrow as pa
from confluent_kafka import Consumer, KafkaError, Message, Producer, TopicPartition
from deltalake import DeltaTable
from pymilvus import MilvusClient

from infra.settings import Settings

PREFIX = "fashiondna."

T = TypeVar("T")


def eventually(check: Callable[[], T], seconds: float = 90, every: float = 0.1) -> T:
    """The first result that is true."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {result!r} after {seconds} s")
        time.sleep(every)
    return result


@contextmanager
def repeating(action: Callable[[int], object], every: float) -> Iterator[None]:
    """Calls it in a thread with 1, 2, 3 and so on, until the block ends. Its error is raised then."""
    stop = threading.Event()

    def repeat() -> None:
        turns = count(1)
        while not stop.wait(every):
            action(next(turns))

    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(repeat)
        try:
            yield
        finally:
            stop.set()
    outcome.result()


class System:
    def __init__(self, home: Path, **settings: str) -> None:
        self.home = home
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("FASHIONDNA_") or name.endswith(("_CACHE", "_MAVEN_MIRROR", "_ENGINE"))
        }
        self.env = {
            **inherited,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            **{
                f"FASHIONDNA_{name.upper()}": value for name, value in {"home": str(home), **settings}.items()
            },
        }
        self.addresses: dict[str, Any] = {}

    def spawn(self, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        return subprocess.Popen(["fashiondna", *map(str, arguments)], env=self.env, text=True, **options)

    def attempt(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = ["fashiondna", *map(str, arguments)]
        return subprocess.run(command, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def run(self, *arguments: object) -> Any:
        """The command's JSON document."""
        result = self.attempt(*arguments, "--json")
        if result.returncode:
            raise RuntimeError(f"fashiondna {arguments} failed: {result.stderr[-2000:]}")
        return json.loads(result.stdout)

    @contextmanager
    def running(self) -> Iterator[Self]:
        try:
            self.addresses = self.run("up", "--detach")
            yield self
        finally:
            for client in ("producer", "milvus"):
                vars(self).pop(client, None)
            self.attempt("down")

    @contextmanager
    def settings(self) -> Iterator[Settings]:
        """For our own code in this process, which finds S3's credentials in the environment."""
        with patch.dict(os.environ, self.env, clear=True):
            yield Settings()

    def pids(self) -> dict[str, int]:
        children = json.loads((self.home / "run" / "state.json").read_text())["children"]
        return {name: child["process"]["pid"] for name, child in children.items()}

    def restart(self, service: str) -> None:
        """By kill -9. Returns once its successor exists."""
        os.kill(old := self.pids()[service], signal.SIGKILL)
        eventually(lambda: self.pids()[service] != old)

    @property
    def client_config(self) -> dict[str, Any]:
        options = json.loads(self.env.get("FASHIONDNA_KAFKA_OPTIONS", "{}"))
        return {"bootstrap.servers": self.addresses["kafka"], "log_level": 0, **options}

    @cached_property
    def producer(self) -> Producer:
        return Producer({**self.client_config, "enable.idempotence": True, "linger.ms": 1})

    @cached_property
    def milvus(self) -> Any:
        token = self.env.get("FASHIONDNA_MILVUS_TOKEN", "")
        return MilvusClient(self.addresses["milvus"], token=token, dedicated=True)

    def publish(self, *events: Mapping[str, Any] | bytes | None, key: str | None = None) -> None:
        for event in events:
            value = json.dumps(event).encode() if isinstance(event, Mapping) else event
            self.producer.produce(f"{PREFIX}onboarding", value, key)
        if self.producer.flush(60):
            raise TimeoutError("Kafka did not take the events")

    def reader(self, topic: str, from_end: bool = False, **config: Any) -> Consumer:
        consumer = Consumer(
            {**self.client_config, "group.id": "reader", "enable.auto.commit": False, **config}
        )
        name = PREFIX + topic
        places = [
            TopicPartition(name, number) for number in consumer.list_topics(name, 30).topics[name].partitions
        ]
        for place in places:
            place.offset = consumer.get_watermark_offsets(place, 30)[1] if from_end else 0
        consumer.assign(places)
        return consumer

    def log(self, topic: str) -> list[Message]:
        """Every committed record of a topic."""
        messages = []
        config: dict[str, Any] = {"enable.partition.eof": True, "fetch.wait.max.ms": 10}
        with closing(self.reader(topic, **config)) as consumer:
            unread = {place.partition for place in consumer.assignment()}
            while unread:
                message = consumer.poll(60)
                if message is None:
                    raise TimeoutError(f"no end of {topic}")
                if not (error := message.error()):
                    messages.append(message)
                elif error.code() == KafkaError._PARTITION_EOF:
                    unread.discard(message.partition() or 0)
        return messages

    def in_topic(self, topic: str = "embeddings.starter") -> dict[str, Any]:
        latest = {(message.key() or b"").decode(): message.value() for message in self.log(topic)}
        return {key: json.loads(value) for key, value in latest.items() if value}

    def in_index(self, collection: str = "articles") -> list[dict[str, Any]]:
        return list(
            self.milvus.query(collection, 'article_id != ""', output_fields=["*"], limit=16384, timeout=30)
        )

    def table(self, name: str, **scan: Any) -> pa.Table:
        options = {name: value for name, value in self.env.items() if name.startswith("AWS_")}
        return pa.table(
            DeltaTable(f"{self.addresses['lake']}/{name}", storage_options=options or None).scan(**scan)
        )

    def in_lake(self, version: str = "starter") -> list[dict[str, Any]]:
        return list(self.table("embeddings", predicate=f"model_version = '{version}'").to_pylist())

    def settle(self, seconds: float = 180) -> Any:
        """Waits until every service is healthy and has nothing left to do."""

        def settled() -> Any:
            status = self.run("status")
            calm = all(each["lag"] == 0 and not each["problems"] for each in status["services"])
            return calm and not status["problems"] and status

        return eventually(settled, seconds, every=0.5)
