"""How well a new classifier can still tell an article's source from its embedding."""

from typing import Any

import numpy as np

from pipeline.model.folder import Floats
from trainer.data.corpus import NO_KIND, Corpus
from trainer.data.splits import Indices

FOLDS = 4
MOST_ARTICLES = 5000


def probe_figures(corpus: Corpus, embeddings: Floats, articles: Indices) -> dict[str, Any] | None:
    """None with fewer than two sources. `articles` are held out: on those that the adversarial loss saw,
    a probe would be fitted to the very sample that was made to mislead it.
    """
    articles = articles[np.argsort(corpus.position[articles], kind="stable")][:MOST_ARTICLES]
    overall = _probe(corpus, embeddings, articles)
    if overall is None:
        return None
    by_kind = {
        corpus.kinds[kind]: found
        for kind in np.unique(corpus.kind[articles]).tolist()
        if kind != NO_KIND and (found := _probe(corpus, embeddings, articles[corpus.kind[articles] == kind]))
    }
    return {"overall": overall, "within_category": _mean(list(by_kind.values())), "categories": by_kind}


def _probe(corpus: Corpus, embeddings: Floats, articles: Indices) -> dict[str, float] | None:
    """Balanced accuracy, cross-validated by style, among the sources that have a style for each fold."""
    styles_sources = np.unique([corpus.style[articles], corpus.main_source[articles]], axis=1)[1]
    sources = np.flatnonzero(np.bincount(styles_sources) >= FOLDS)
    if len(sources) < 2:
        return None
    # A second to import, which a catalogue of one source need not spend.
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    articles = articles[np.isin(corpus.main_source[articles], sources)]
    truth = corpus.main_source[articles]
    folds = list(StratifiedGroupKFold(FOLDS).split(articles, truth, corpus.style[articles]))

    def accuracy(probe: Any) -> float:
        return float(
            balanced_accuracy_score(truth, cross_val_predict(probe, embeddings[articles], truth, cv=folds))
        )

    linear = accuracy(
        make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=500))
    )
    return {
        "articles": len(articles),
        "chance": 1 / len(sources),
        "linear": linear,
        "lead": linear - 1 / len(sources),
        "nearest_neighbour": accuracy(KNeighborsClassifier(1)),
    }


def _mean(probes: list[dict[str, float]]) -> dict[str, float] | None:
    if not probes:
        return None
    counts = [probe["articles"] for probe in probes]
    means = {name: float(np.average([probe[name] for probe in probes], weights=counts)) for name in probes[0]}
    return means | {"articles": sum(counts)}
