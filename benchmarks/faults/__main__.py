"""`python -m benchmarks.faults [--seed N] [--brokers 3] [--real-stores] [--folder ON_A_SMALL_DISK]`"""

import argparse
import json
import sys
import time
from collections import Counter
from contextlib import closing
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.faults.faults import Faults, publish_second_model
from benchmarks.faults.flow import Flow
from benchmarks.servers import deployed
from producers.sample_shop import draw_shop

PAUSE_SECONDS = 3
# What a fault and its pause take on average, to spread the events over the run.
SECONDS_PER_FAULT = 4.5


def main(seed: int, faults: int, events: int, brokers: int, real_stores: bool, folder: Path) -> list[str]:
    shop = draw_shop(folder / "shop").parent
    with (
        deployed(folder, brokers, real_stores, allowed_photo_folders=str(shop)) as (system, outside),
        system.running(),
    ):
        publish_second_model(system)
        flow, done = Flow(system, sorted(shop.rglob("*.jpg")), f"seed{seed}"), Counter[str]()
        with (
            closing(Faults(system, seed, outside)) as trouble,
            flow.running(events / faults / SECONDS_PER_FAULT),
        ):
            while done.total() < faults or flow.sent < events:
                time.sleep(PAUSE_SECONDS)
                done[(what := trouble.any()).split()[0]] += 1
                print(f"{time.strftime('%T')} after {flow.sent:,} events: {what}", file=sys.stderr)
        print(f"{flow.sent:,} events, {done.total()} faults: {dict(done)}", flush=True)
        differences = flow.differences()
        live = [json.loads(message.value() or "")["live"] for message in system.log("models")]
        print(f"Live in turn: {', '.join(version for version, _ in groupby(live))}")
        verified = system.attempt("verify")
        return differences + [verified.stdout + verified.stderr] * bool(verified.returncode)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"seed": 0, "faults": 100, "events": 10_000, "brokers": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--real-stores", action="store_true", help="the Milvus server and SeaweedFS")
    parser.add_argument("--folder", type=Path, help="on a disk of up to 4 GiB, the run also fills that disk")
    given = parser.parse_args()
    given.folder = Path(mkdtemp(prefix="faults-", dir=given.folder))
    print(f"The run's data and logs stay in {given.folder}.", file=sys.stderr)
    if found := main(**vars(given)):
        raise SystemExit("\n".join(found))
    print("Every store equals the model.")
