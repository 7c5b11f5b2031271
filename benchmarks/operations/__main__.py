"""`python -m benchmarks.operations DATA [NAME...]` runs each measurement in a new home."""

import argparse
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.limit import processor
from benchmarks.operations import Figures, endurance, imports, responsiveness, searching, writers

Measurement = Callable[[Path, Path], Figures]

MEASUREMENTS: dict[str, Measurement] = {
    "commands": responsiveness.commands,
    "latency": responsiveness.latency,
    "limits": responsiveness.limits,
    "writers": writers.writers,
    "hosts": imports.hosts,
    "bulk": imports.bulk,
    "recovery": endurance.recovery,
}
ON_REQUEST: dict[str, Measurement] = {
    "search": searching.search,
    "soak": endurance.soak,
    "million": writers.million,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds `luma` and `full-size`")
    parser.add_argument(
        "names", nargs="*", help=f"any of {', '.join(MEASUREMENTS)} (the default), {', '.join(ON_REQUEST)}"
    )
    arguments = parser.parse_args()
    print(f"{processor()}\n\n| Measure | Figure |\n| --- | --- |")
    for name in arguments.names or MEASUREMENTS:
        with TemporaryDirectory() as scratch:
            for what, figure in (MEASUREMENTS | ON_REQUEST)[name](arguments.data.resolve(), Path(scratch)):
                print(f"| {what} | {figure} |", flush=True)
