"""`evaluate`: a version beside another, on the same queries."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from infra.errors import FashionDNAError
from infra.settings import Settings
from pipeline.model.tags import Tagger
from pipeline.registry import open_model
from trainer.console import Console
from trainer.data.corpus import Corpus
from trainer.data.reading import Inputs, snapshot
from trainer.data.splits import Split
from trainer.documents.report import report_page
from trainer.evaluation.embedding import choose_queries, embed_with_each
from trainer.evaluation.metrics import Metrics, measure


def compare(
    versions: Sequence[str],
    inputs: Inputs,
    every_article: bool,
    report: Path,
    settings: Settings,
    console: Console,
) -> dict[str, Metrics]:
    """Each version's metrics. Also writes the report."""
    models = [open_model(settings, version) for version in dict.fromkeys(versions)]
    inputs.signature()  # a missing file fails before the long work, and so does a report that cannot be written
    if report.is_dir():
        raise FashionDNAError(f"cannot write {report}: it is a folder")
    report.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=settings.folder("training")) as scratch:
        snapshot(inputs, settings, console, Path(scratch))
        corpus = Corpus.open(Path(scratch))
        queries = choose_queries(
            corpus, np.arange(len(corpus)) if every_article else corpus.articles(Split.TEST)
        )
        if not len(queries):
            raise FashionDNAError(
                f"none of the {len(corpus)} articles is of a held-out test style: --all uses each as a query"
            )
        embedded = list(embed_with_each(models, corpus, queries, settings, Path(scratch), console))
        metrics = {
            model.version: measure(each, Tagger.of(model))
            for model, each in zip(models, embedded, strict=True)
        }
        report.write_text(report_page(metrics, embedded, every_article), encoding="utf-8")
    return metrics
