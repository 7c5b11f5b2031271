"""The tables of docs/training.md: `python -m benchmarks.training DATA {targets,ablation,folds}`."""

import argparse
import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.limit import processor
from benchmarks.system import System
from fashiondna.terminal import print_table, progress, say
from infra.settings import Settings
from pipeline.model.cache import build_once
from pipeline.model.starter import starter_model
from trainer.console import Console
from trainer.data.corpus import Corpus
from trainer.data.features import altered_views, extract
from trainer.data.reading import Inputs, snapshot
from trainer.data.splits import TEST_SHARE, Split
from trainer.evaluation.embedding import PLAIN_FILE, Embedded, embed_corpus, lone_queries, serving_engine
from trainer.evaluation.metrics import Metrics, measure
from trainer.fitting import feature_sample, fit
from trainer.learning.batches import CachedFeatures
from trainer.learning.loop import Job
from trainer.options import Options
from trainer.tagging.fit import fit_tagger

SETS = ("luma", "myntra", "clothing-small", "visuelle")
VARIANTS: dict[str, dict[str, Any]] = {
    "the defaults": {},
    **{f"--without {part}": {"without": (part,)} for part in ("attributes", "pairs", "source", "attention")},
    **{f"--pair-loss {loss}": {"pair_loss": loss} for loss in ("siamese", "triplet", "quadruplet")},
}
FIGURES = {
    "luma": "catalogs/luma/retrieval/last_to_first/recall@1",
    "luma set": "catalogs/luma/retrieval/last_photo/recall@1",
    "viton": "viton/summary/recall@1",
    "viton mAP": "viton/summary/mAP",
    **{name: f"catalogs/myntra/attributes/{name}/accuracy" for name in ("category", "colour", "brand")},
    "main colour": "catalogs/myntra/attributes/colour/main_accuracy",
    **{
        f"neighbour's {name}": f"catalogs/myntra/attributes/{name}/neighbour"
        for name in ("category", "colour", "brand")
    },
    "source lead": "source_probe/within_category/lead",
}
CONSOLE = Console(say, progress)


def row(name: str, runs: Sequence[Metrics]) -> list[str]:
    """Each figure's mean over the runs, weighted by their numbers of queries."""
    cells = [name]
    for path in FIGURES.values():
        *parents, key = path.split("/")
        found: list[Any] = list(runs)
        for parent in parents:
            found = [each[parent] for each in found if each.get(parent)]
        counts = [each.get("queries") or each["articles"] for each in found if key in each]
        cells.append(f"{np.average([each[key] for each in found], weights=counts):.3f}" if counts else "-")
    return cells


def targets(data: Path, work: Path) -> list[list[str]]:
    """Through the real commands."""
    system, began, viton = System(work / "home"), time.monotonic(), data / "viton-pairs"
    trained = system.run("train", *(data / name / "catalog.jsonl" for name in SETS), "--name", "four-sets")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"train: {time.monotonic() - began:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of CPU, "
        f"{used.ru_maxrss / 2**20:.2f} GiB, on {processor()}"
    )
    options = ("--all", "--pairs", viton / "pairs.csv", "--report", work / "viton.html")
    worn = system.run("evaluate", viton / "catalog.jsonl", "--model", "four-sets", *options)
    return [
        row("starter", [trained["base"] | {"viton": _street(worn["against"])}]),
        row("trained", [trained | {"viton": _street(worn)}]),
    ]


def _street(metrics: Metrics) -> Metrics:
    return {"summary": metrics["catalogs"]["viton-pairs"]["retrieval"]["street_photo"]}


class Lab:
    """Trains many times on one feature cache, with the trainer's own loop and metrics."""

    def __init__(self, data: Path, work: Path) -> None:
        settings, viton = Settings(home=work / "home"), data / "viton-pairs"
        self._base, self._work = starter_model(settings.cache), work
        engine = serving_engine(self._base, settings)

        def embed(name: str, inputs: Inputs, is_query: Callable[[Corpus], Any]) -> Embedded:
            corpus = Corpus.open(build_once(work / name, partial(snapshot, inputs, settings, CONSOLE)))
            return embed_corpus(corpus, np.flatnonzero(is_query(corpus)), engine, work / name, CONSOLE)

        def has_views(corpus: Corpus) -> Any:
            return np.diff(corpus.first_photo) > 1

        self._sets = embed("sets", Inputs([data / name / "catalog.jsonl" for name in SETS]), has_views)
        self._viton = embed("viton", Inputs([viton / "catalog.jsonl"], pairs=viton / "pairs.csv"), has_views)
        photos, altered = np.arange(len(self._sets.features)), work / "sets" / "altered.npy"
        views = altered_views(self._sets.corpus, photos.tolist(), Options().views, seed=[0, 1])
        extract(views, engine, altered, "encoding altered photos", CONSOLE)
        self._features = CachedFeatures(work / "sets" / PLAIN_FILE, altered, photos)

    def run(self, options: Options | None, fold: int) -> Metrics:
        """With no options, the starter. Fold 0 is the usual split, and each other tests on other styles."""
        corpus = replace(self._sets.corpus, position=(self._sets.corpus.position - fold * TEST_SHARE) % 1)
        queries, viton, tagger = corpus.articles(Split.TEST), self._viton, None
        # No figure here uses altered queries, so the photos themselves stand in.
        altered = self._sets.features[corpus.first_photo[lone_queries(corpus, queries)]]
        sets = replace(self._sets, corpus=corpus, queries=queries, altered=altered)
        if options:
            with TemporaryDirectory(dir=self._work) as folder:
                sample = feature_sample(corpus, sets.features, self._features)
                trained = fit(
                    Job(self._base, corpus, self._features, sample, options, Path(folder, "state"), Console())
                )
            sets, viton = trained.reusing(sets), trained.reusing(viton)
            tagger = fit_tagger(sets, Console())
        return measure(sets, tagger) | {"viton": measure(viton, None)}


def compare(data: Path, work: Path, names: Sequence[str], folds: int) -> list[list[str]]:
    lab, rows = Lab(data, work), []
    for name in ("starter", *names):
        options = Options(**VARIANTS[name]) if name in VARIANTS else None
        rows.append(row(name, [lab.run(options, fold) for fold in range(folds)]))
        say("  ".join(rows[-1]))
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("table", choices=["targets", "ablation", "folds"])
    parser.add_argument("--work", type=Path, help="a folder that keeps the features for the next run")
    arguments = parser.parse_args()
    tables: dict[str, Callable[[Path, Path], list[list[str]]]] = {
        "targets": targets,
        "ablation": partial(compare, names=list(VARIANTS), folds=1),
        "folds": partial(compare, names=["the defaults"], folds=int(1 / TEST_SHARE)),
    }
    with TemporaryDirectory() as scratch:
        print_table(["", *FIGURES], tables[arguments.table](arguments.data, arguments.work or Path(scratch)))
