"""`python -m benchmarks.interfaces [ARTICLES...]` adds that many simulated articles to the drawn shop, in turn."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.interfaces import tour
from benchmarks.interfaces.shop import Shop
from benchmarks.interfaces.visitor import Visitor, every_command
from benchmarks.limit import processor


def visit(articles: int, with_models: bool) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        shop = Shop(Path(scratch), articles)
        with shop.system.running():
            shop.fill()
            visitor = Visitor(shop.system)
            wanted = {*every_command(), *visitor.every_route()} - {*tour.UNTIMED}
            for part in [*tour.PARTS, *[tour.models] * with_models]:
                part(visitor, shop)
    if with_models and (missed := wanted - visitor.seconds.keys()):
        raise SystemExit(f"The tour leaves out {', '.join(sorted(missed))}")
    return visitor.seconds


if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [0, 100_000]
    # A simulated article has no photos to embed again.
    columns = [visit(size, with_models=not size) for size in sizes]
    print(f"{processor()}\n\n| Seconds with | {' | '.join(f'{size:,} more' for size in sizes)} |")
    print("| --- " * (len(sizes) + 1) + "|")
    for name in dict.fromkeys(name for column in columns for name in column):
        print(
            f"| `{name}` | "
            + " | ".join(f"{each[name]:.3f}" if name in each else "" for each in columns)
            + " |"
        )
