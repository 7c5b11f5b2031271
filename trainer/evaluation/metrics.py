"""All of one model's figures, as one JSON document."""

from typing import Any

import numpy as np

from pipeline.model.tags import Tagger
from trainer.data.splits import Indices, Split
from trainer.evaluation.attributes import attribute_figures
from trainer.evaluation.embedding import Embedded
from trainer.evaluation.retrieval import LAST_TO_FIRST, ranks, retrieval_figures, searches
from trainer.evaluation.source_probe import probe_figures

Metrics = dict[str, Any]


def measure(embedded: Embedded, tagger: Tagger | None) -> Metrics:
    corpus = embedded.corpus
    catalogs: dict[str, Any] = {}
    found: list[Indices] = []
    for catalog in np.unique(corpus.catalog[embedded.queries]).tolist():
        by_task = {search.task: ranks(*search[1:]) for search in searches(embedded, catalog)}
        found += [each for task, each in by_task.items() if task != LAST_TO_FIRST]
        catalogs[corpus.catalogs[catalog]] = {
            "gallery": int((corpus.catalog == catalog).sum()),
            "retrieval": {task: retrieval_figures([each]) for task, each in by_task.items()},
            "attributes": attribute_figures(embedded, catalog, tagger),
        }
    # The probe needs more articles than the queries alone, and nothing is tuned on it.
    probed = np.union1d(embedded.queries, corpus.articles(Split.VALIDATION, Split.TEST))
    probe = probe_figures(corpus, embedded.whole, probed) if len(probed) else None

    summary = retrieval_figures(found) if found else {}
    tagged = [each for it in catalogs.values() for each in it["attributes"].values() if "accuracy" in each]
    if tagged:
        weights = [each["articles"] for each in tagged]
        summary["tag_accuracy"] = float(np.average([each["accuracy"] for each in tagged], weights=weights))
    if probe:
        summary["source_lead"] = (probe["within_category"] or probe["overall"])["lead"]
    return dict(_rounded({"summary": summary, "catalogs": catalogs, "source_probe": probe}))


def _rounded(figures: Any) -> Any:
    if isinstance(figures, dict):
        return {name: _rounded(value) for name, value in figures.items()}
    return round(figures, 4) if isinstance(figures, float) else figures
