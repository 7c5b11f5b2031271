"""`python -m benchmarks.season DATA` prints the figures in docs/season.md. `benchmarks.size` has the speed."""

import argparse
from pathlib import Path

from benchmarks.season.quality import quality

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds `visuelle`, `trends-hermes` and `fit-renttherunway`")
    data = parser.parse_args().data
    print("| Measure | Ours | Baselines |\n| --- | --- | --- |")
    for row in quality(data):
        print(f"| {' | '.join(row)} |", flush=True)
