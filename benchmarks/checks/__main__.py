import argparse
from pathlib import Path

from benchmarks.checks.quality import quality
from benchmarks.checks.records import Studio
from benchmarks.checks.speed import speed
from infra.settings import Settings
from pipeline.embedder import Embedder
from pipeline.model.folder import Model
from pipeline.model.starter import starter_model

parser = argparse.ArgumentParser(description="Measures the catalogue checks and the axes.")
parser.add_argument("data", type=Path, help="the folder that holds the data sets")
parser.add_argument("part", nargs="?", choices=["quality", "speed"], help="by default, both")
parser.add_argument("--model", type=Path, help="a model folder; by default, the starter")
arguments = parser.parse_args()

print("| Measure | Result |\n| --- | --- |")
if arguments.part != "speed":
    cache = Settings().cache
    model = Model.open(arguments.model) if arguments.model else starter_model(cache)
    for measure, result in quality(arguments.data, Studio(Embedder(model, None, cache))):
        print(f"| {measure} | {result} |", flush=True)
if arguments.part != "quality":
    for measure, result in speed():
        print(f"| {measure} | {result} |", flush=True)
