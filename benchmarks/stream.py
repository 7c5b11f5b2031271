"""Onboarding event to embedding topic, against the peer, in turns: `python -m benchmarks.stream DATA`."""

import argparse
import statistics
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import torch
from confluent_kafka import Consumer, Message
from confluent_kafka.admin import AdminClient, NewTopic

from benchmarks.distinct import write_distinct_photos
from benchmarks.limit import processor
from benchmarks.peer import PEER_SIZE, Peer
from benchmarks.system import PREFIX, System
from infra.settings import Settings
from pipeline.engines.hardware import usable_cores
from pipeline.model.starter import starter_model

FEW = 16

Side = Callable[[Sequence[Path]], float]


def _events(photos: Sequence[Path]) -> list[bytes]:
    return [orjson.dumps({"article_id": uuid.uuid4().hex, "images": [str(photo)]}) for photo in photos]


def _await_records(reader: Consumer, count: int) -> None:
    for _ in range(count):
        if reader.poll(120) is None:
            raise SystemExit("An embedding did not arrive")


def time_ours(system: System, photos: Sequence[Path]) -> float:
    """The whole system runs, so renditions are stored and Milvus and the lake are written as well."""
    with closing(system.reader("embeddings.starter", from_end=True)) as reader:
        start = time.perf_counter()
        system.publish(*_events(photos))
        _await_records(reader, len(photos))
        seconds = time.perf_counter() - start
    system.settle()
    return seconds


def _peer_loop(system: System, peer: Peer, consumer: Consumer, count: int) -> None:
    """Decodes the next batch while the network runs on this one. At least once, and with no stores."""

    def next_batch(wanted: int) -> tuple[list[Message], torch.Tensor]:
        messages = consumer.consume(min(wanted, peer.batch_size), 60)
        paths = [Path(orjson.loads(message.value() or b"")["images"][0]) for message in messages]
        return messages, torch.stack(list(decoders.map(lambda path: peer.prepare(path.read_bytes()), paths)))

    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(usable_cores()) as decoders:
        coming: Future[tuple[list[Message], torch.Tensor]] = reader.submit(next_batch, count)
        while count:
            messages, pixels = coming.result()
            if count := count - len(messages):
                coming = reader.submit(next_batch, count)
            for message, vector in zip(messages, peer.infer(pixels).tolist(), strict=True):
                system.producer.produce(
                    f"{PREFIX}peer-out", orjson.dumps({"embedding": vector}), message.key()
                )
            system.producer.flush()
            consumer.commit(message=messages[-1], asynchronous=True)


def time_peer(system: System, peer: Peer, photos: Sequence[Path]) -> float:
    with (
        closing(system.reader("peer-in", from_end=True, **{"group.id": "peer"})) as consumer,
        closing(system.reader("peer-out", from_end=True)) as reader,
    ):
        start = time.perf_counter()
        for event in _events(photos):
            system.producer.produce(f"{PREFIX}peer-in", event)
        _peer_loop(system, peer, consumer, len(photos))
        _await_records(reader, len(photos))
        return time.perf_counter() - start


def main(data: Path, count: int, turns: int) -> None:
    spec = starter_model(Settings().cache).spec
    peers = Peer(PEER_SIZE), Peer(spec.size)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "photos"
        # New photos for every turn, since the worker remembers the ones that it has seen.
        unused = iter(write_distinct_photos(data, folder, FEW + turns * (count + FEW)))
        with System(Path(scratch) / "home", allowed_photo_folders=str(folder)).running() as system:
            admin = AdminClient(system.client_config)
            for created in admin.create_topics(
                [NewTopic(f"{PREFIX}peer-{end}", 1) for end in ("in", "out")]
            ).values():
                created.result()
            sides: list[Side] = [
                partial(time_ours, system),
                *(partial(time_peer, system, peer) for peer in peers),
            ]

            def turn(size: int) -> list[float]:
                photos = [next(unused) for _ in range(size)]
                return [size / side(photos) for side in sides]

            turn(FEW)  # to warm both sides
            print(f"{processor()}, {usable_cores()} cores. Photos a second, the median of {turns} turns.\n")
            print(f"| Events | Ours | Peer, 224 × 224 | Ratio | Peer, {spec.width} × {spec.height} | Ratio |")
            print("| --- " * 6 + "|")
            for size in (count, FEW):
                ours, *others = map(statistics.median, zip(*(turn(size) for _ in range(turns)), strict=True))
                against = " | ".join(f"{rate:.1f} | {ours / rate:.2f}x" for rate in others)
                print(f"| {size} full-size | {ours:.1f} | {against} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds `full-size`")
    parser.add_argument("--photos", type=int, default=240)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    main(arguments.data, arguments.photos, arguments.turns)
