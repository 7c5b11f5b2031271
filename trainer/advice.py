"""What a catalogue lacks: an error where nothing can be learned, and otherwise a note."""

import numpy as np

from infra.errors import FashionDNAError
from trainer.data.corpus import Corpus
from trainer.data.labels import STYLES_PER_LABEL
from trainer.data.splits import Split
from trainer.learning.batches import labels_to_learn
from trainer.learning.contests import LEAST_ARTICLES, Contests
from trainer.options import Options

FEWEST_ARTICLES = 4
FEW_ARTICLES = 200


def check_corpus(corpus: Corpus, options: Options) -> list[str]:
    trained = len(corpus.articles(Split.TRAIN))
    fewest = max(FEWEST_ARTICLES, 2 * options.processes)
    if trained < fewest:
        raise FashionDNAError(
            f"too little data: training needs {fewest} articles outside the held-out styles, and has {trained} "
            f"of {len(corpus)} in {len(np.unique(corpus.style))} styles"
        )
    has_labels, has_sources = bool(labels_to_learn(corpus).values), len(Contests.of(corpus)) > 0
    learns_labels = has_labels and "attributes" not in options.without
    if "pairs" in options.without and not learns_labels:
        raise FashionDNAError("nothing to learn: without the pair loss, training needs attribute labels")
    lacks = {
        f"Only {trained} articles to train on: expect little gain, and noisy figures.": trained
        < FEW_ARTICLES,
        f"No attribute label is on {STYLES_PER_LABEL} or more styles, so the model will give no tags.": not has_labels,
        f"Fewer than two sources have {LEAST_ARTICLES} articles, so there is no adversarial loss.": not has_sources,
        "Every article has one photo, so pairs are two augmentations of it.": len(corpus.span) == len(corpus),
        "No style fell in the validation split, so the tags' confidences are not calibrated.": (
            has_labels and not len(corpus.articles(Split.VALIDATION))
        ),
        "No style fell in the test split, so there are no figures.": not len(corpus.articles(Split.TEST)),
    }
    return [note for note, applies in lacks.items() if applies]
