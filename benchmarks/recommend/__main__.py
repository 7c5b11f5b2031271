"""`python -m benchmarks.recommend DATA [quality|speed]`"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.limit import processor
from benchmarks.recommend import next_rental, speed, tastes, worn_outfits

MEASUREMENTS = {
    "rentals": next_rental.measure,
    "tastes": tastes.measure,
    "outfits": worn_outfits.measure,
    "speed": speed.measure,
}
PARTS = {"quality": ["rentals", "tastes", "outfits"]} | {name: [name] for name in MEASUREMENTS}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds `fit-renttherunway`, `myntra` and `street-ccp`")
    parser.add_argument("part", nargs="?", choices=PARTS, help="by default, all")
    arguments = parser.parse_args()
    print(processor())
    for name in PARTS.get(arguments.part, MEASUREMENTS):
        print()
        with TemporaryDirectory() as scratch:
            for number, row in enumerate(MEASUREMENTS[name](arguments.data.resolve(), Path(scratch))):
                print(
                    f"| {' | '.join(row)} |" + (f"\n|{' --- |' * len(row)}" if not number else ""), flush=True
                )
