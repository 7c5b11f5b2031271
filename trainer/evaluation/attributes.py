"""Are the tags right, and does the nearest neighbour share an article's attributes?"""

import numpy as np

from pipeline.model.folder import Floats
from pipeline.model.tags import Seen, Tagger
from trainer.data.labels import Mask, folded
from trainer.data.splits import Indices
from trainer.evaluation.embedding import Embedded
from trainer.evaluation.retrieval import nearest_others

CALIBRATION_BINS = 5


def calibration_error(confidences: Floats, right: Mask) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum((confidences * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def attribute_figures(embedded: Embedded, catalog: int, tagger: Tagger | None) -> dict[str, dict[str, float]]:
    """For each attribute, over the queries that have it. An article's main value is its first."""
    corpus, labels = embedded.corpus, embedded.corpus.labels
    gallery = np.flatnonzero(corpus.catalog == catalog)
    queries = embedded.queries[corpus.catalog[embedded.queries] == catalog]
    nearest = gallery[nearest_others(embedded.whole[gallery], np.searchsorted(gallery, queries), 1)]
    main, given = labels.main[queries], labels.given[queries]
    shared = main * labels.main[nearest[:, 0]] if nearest.size else None
    best = _best_tags(tagger, embedded.seen(queries)) if tagger else {}

    figures: dict[str, dict[str, float]] = {}
    for attribute in np.unique(labels.attribute_of[main.indices]).tolist():
        name, span = labels.attributes[attribute], labels.of_attribute(attribute)
        rows = np.flatnonzero(main[:, span].sum(1))
        figures[name] = {"articles": len(rows)}
        if shared is not None:
            figures[name]["neighbour"] = float((shared[rows][:, span].sum(1) > 0).mean())
        if folded(name) in best:
            values, confidences = best[folded(name)]
            numbers = {folded(labels.values[label]): label for label in range(span.start, span.stop)}
            tagged: Indices = np.array([numbers.get(values[row], -1) for row in rows])
            right, is_main = (each[rows, tagged] & (tagged >= 0) for each in (given, main))
            figures[name] |= {
                "accuracy": float(right.mean()),
                "main_accuracy": float(is_main.mean()),
                "calibration_error": calibration_error(confidences[rows], right),
            }
    return figures


def _best_tags(tagger: Tagger, articles: list[Seen]) -> dict[str, tuple[list[str], Floats]]:
    """Each attribute's likeliest value for each article, and its confidence."""
    confidences = tagger.confidences(articles)
    return {
        folded(name): (
            [folded(tagger.labels[label][1]) for label in confidences[:, span].argmax(1) + span.start],
            confidences[:, span].max(1),
        )
        for name, span in tagger.spans.items()
    }
