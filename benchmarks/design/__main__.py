"""`python -m benchmarks.design DATA [quality|speed]` prints the figures in docs/design.md."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.design import real, speed
from benchmarks.design.calibration import coverage
from benchmarks.design.guided import guided
from benchmarks.design.market import MARKETS, Market, generations_needed
from benchmarks.design.opposites import opposition
from benchmarks.design.plain import TUNED
from infra.settings import Settings

# Nothing was tuned on seeds below 1000.
SEEDS, CALIBRATION_SEEDS = range(20), range(200)
SIZES = [(10_000, 10**6, 1), (10_000, 10**6, 20), (100_000, 10**7, 1)]


def quality(data: Path) -> None:
    print("| Simulated market | Plain, mean (median) | Guided | Ratio |\n| --- | --- | --- | --- |")
    for kind in MARKETS:
        markets = [Market(kind, seed) for seed in SEEDS]
        plain, ours = (
            [generations_needed(each, method) for each in markets] for method in (TUNED[kind], guided)
        )
        cells = [f"{np.mean(needed):.1f} ({np.median(needed):g})" for needed in (plain, ours)]
        ratios = f"{np.mean(ours) / np.mean(plain):.2f} ({np.median(ours) / np.median(plain):.2f})"
        print(f"| {kind} | {' | '.join(cells)} | {ratios} |", flush=True)
    own, differing = opposition(SEEDS)
    print(
        f"\nOpposite tastes: {own:.0%} of proposals suit their own segment only; {differing:.0%} of genes differ."
    )
    print(
        "\n| Simulated feedback | Intervals that hold | Called clearly better | Bias |\n| --- | --- | --- | --- |"
    )
    for name, noise in (("pure noise", True), ("hidden tastes", False)):
        covered, confident, bias = coverage(CALIBRATION_SEEDS, noise)
        print(f"| {name} | {covered:.1%} | {confident:.1%} | {100 * bias:+.1f} points |", flush=True)
    print("\n| Held out | Articles | Error: constant | ridge | model | Rank correlation: ridge | model |")
    print("| --- " * 7 + "|")
    for name, designs, evidence in real.tasks(data):
        print(f"| {name} | {real.held_out(designs, evidence)} |", flush=True)


def timings() -> None:
    print(
        "| Articles | Feedback rows | Categories | Seconds | CPU seconds | Peak MiB |\n" + "| --- " * 6 + "|"
    )
    for articles, rows, categories in SIZES:
        with tempfile.TemporaryDirectory() as home:
            speed.fill(Settings(home=Path(home)), articles, rows, categories)
            seconds, cpu, peak = speed.measure(Path(home))
        print(
            f"| {articles:,} | {rows:,} | {categories} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} |", flush=True
        )


if __name__ == "__main__":
    parts = sys.argv[2:] or ["quality", "speed"]
    if "quality" in parts:
        quality(Path(sys.argv[1]))
    if "speed" in parts:
        timings()
