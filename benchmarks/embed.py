"""`embed` against the peer, in turns, on the CPU: `python -m benchmarks.embed DATA`."""

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.distinct import write_distinct_photos
from benchmarks.limit import float_limits, int8_limit, operations_per_photo, processor
from benchmarks.peer import PEER_SIZE, Peer
from infra.catalog import read_catalog
from infra.settings import Settings
from pipeline.embedder import Embedder
from pipeline.engines.hardware import usable_cores
from pipeline.engines.openvino import best_precision
from pipeline.model.folder import Model
from pipeline.model.spec import Spec
from pipeline.model.starter import starter_model
from pipeline.offline import embed_catalog, write_embeddings
from pipeline.originals import Originals
from pipeline.photos.decode import make_rendition

# Seconds to embed a folder of photos. Loading and compiling the network is left out on both sides.
Side = Callable[[Path], float]


def time_ours(model: Model, settings: Settings, folder: Path) -> float:
    """The steps of the `embed` command. A new embedder remembers no photo from an earlier turn."""
    embedder = Embedder(model, "openvino", settings.cache)

    def refuse(article_id: str | None, reason: str) -> None:
        raise SystemExit(f"{article_id}: {reason}")

    start = time.perf_counter()
    with closing(Originals(settings)) as originals:
        embedded = embed_catalog(read_catalog(folder), embedder, originals, refuse)
        write_embeddings(embedded, model, folder.with_suffix(".parquet"))
    return time.perf_counter() - start


def time_peer(peer: Peer, folder: Path) -> float:
    start = time.perf_counter()
    peer.embed(sorted(folder.iterdir()))
    return time.perf_counter() - start


def write_inputs(data: Path, scratch: Path, count: int, few: int) -> dict[str, Path]:
    originals = write_distinct_photos(data, scratch / "large", count)
    (scratch / "small").mkdir()
    for path in originals:
        (scratch / "small" / path.name).write_bytes(make_rendition(path.read_bytes()))
    write_distinct_photos(data, scratch / "few", few)
    return {
        f"{count} full-size": scratch / "large",
        f"{count} of 512 px": scratch / "small",
        f"{few} full-size": scratch / "few",
    }


def race(sides: list[Side], folder: Path, turns: int) -> list[float]:
    """Each side's median photos a second."""
    count = len(list(folder.iterdir()))
    seconds = [[side(folder) for side in sides] for _ in range(turns)]
    return [count / statistics.median(column) for column in zip(*seconds, strict=True)]


def main(data: Path, count: int, turns: int) -> None:
    settings = Settings()
    model = starter_model(settings.cache)
    peer, small_peer = Peer(PEER_SIZE), Peer(model.spec.size)
    precision, size = best_precision(model), f"{model.spec.width} × {model.spec.height}"
    print(f"{processor()}, {usable_cores()} cores. Ours: {precision}, {size}. The peer: {peer.dtype}.")
    print(f"Photos a second, the median of {turns} turns.\n")
    print(f"| Photos | Ours | Peer, 224 × 224 | Ratio | Peer, {size} | Ratio |\n" + "| --- " * 6 + "|")
    sides: list[Side] = [
        partial(time_ours, model, settings),
        partial(time_peer, peer),
        partial(time_peer, small_peer),
    ]
    rows = []
    with TemporaryDirectory() as scratch:
        for name, folder in write_inputs(data, Path(scratch), count, peer.batch_size).items():
            ours, *peers = rates = race(sides, folder, turns)
            rows.append(rates)
            against = " | ".join(f"{rate:.1f} | {ours / rate:.2f}x" for rate in peers)
            print(f"| {name} | {ours:.1f} | {against} |", flush=True)

    float_limit = float_limits(torch.device("cpu"))[peer.dtype]
    print("\nShare of the matrix-multiply limit in each side's precision, on the first row:")
    for name, rate, spec, limit in (
        ("ours", rows[0][0], model.spec, int8_limit() if precision == "int8" else float_limit),
        ("the peer", rows[0][1], Spec(width=PEER_SIZE[0], height=PEER_SIZE[1]), float_limit),
    ):
        print(
            f"  {name}: {rate * operations_per_photo(spec) / limit:.0%} of {limit / 1e9:.0f} G operations/s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds `full-size`")
    parser.add_argument("--photos", type=int, default=240, help="best a multiple of the peer's batch, 16")
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    main(arguments.data, arguments.photos, arguments.turns)
