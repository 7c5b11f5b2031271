"""One regression for each attribute, on the articles that state it. To the others it is unknown, not false."""

import numpy as np

from pipeline.model.colour import COLOUR_WIDTH
from pipeline.model.folder import Floats
from pipeline.model.tags import Heads, Tagger, likeness, squared_lengths
from trainer.console import Console
from trainer.data.labels import Labels
from trainer.data.splits import Indices, Split
from trainer.evaluation.embedding import Embedded
from trainer.learning.batches import labels_to_learn
from trainer.tagging.calibration import Examples, calibrate, likeliest
from trainer.tagging.ridge import Ridge

MOST_LANDMARKS = 2048
ARTICLES_AT_ONCE = 2048
# The landmarks' total variance, in the backbone's features and in the colour histogram.
FORM_VARIANCE, TINT_VARIANCE = 0.4, 0.1
# Brings scores to about the range of logits, which calibration's prior assumes.
SCORE_SCALE = 10


def fit_tagger(embedded: Embedded, console: Console) -> Tagger | None:
    """None without labels. Validation articles calibrate it first, and are then learned from too."""
    corpus, labels = embedded.corpus, labels_to_learn(embedded.corpus)
    if not labels.values:
        return None
    articles = corpus.articles(Split.TRAIN, Split.VALIDATION)
    tagger = _blank_tagger(embedded, labels, articles)
    heads, attributes = tagger.heads, np.unique(labels.attribute_of).tolist()
    mutual = likeness(heads.landmarks, heads.landmarks, squared_lengths(heads.landmarks))

    def fit(attribute: int) -> Examples:
        span, stated = labels.of_attribute(attribute), labels.stated_by_source(attribute)
        given, ridge = labels.given[:, span], Ridge(mutual, span.stop - span.start)
        rows = articles[stated[articles].sum(1) > 0]
        checked = rows[corpus.split[rows] == Split.VALIDATION][:ARTICLES_AT_ONCE]

        def learn(some: Indices) -> None:
            for start in range(0, len(some), ARTICLES_AT_ONCE):
                part = some[start : start + ARTICLES_AT_ONCE]
                ridge.add(tagger.likenesses(embedded.seen(part)), given[part])
            heads.weight[span] = SCORE_SCALE * ridge.weights()

        learn(learned := np.setdiff1d(rows, checked))
        heads.wording[:-1, span] = _wording(labels, attribute, learned)
        if not len(checked):
            return np.empty(0, np.float32), np.empty(0, bool)
        scores = tagger.scores(embedded.seen(checked), span)
        learn(checked)
        heads.wording[:-1, span] = _wording(labels, attribute, rows)
        return likeliest(scores, given[checked].toarray())

    examples = []
    with console.progress("fitting tags", lambda: len(attributes)) as update:
        for done, attribute in enumerate(attributes, 1):
            examples.append(fit(attribute))
            update(done)
    for span, (slope, offset) in zip(tagger.spans.values(), calibrate(examples), strict=True):
        heads.weight[span] *= slope
        heads.bias[span] = offset
    return tagger


def _blank_tagger(embedded: Embedded, labels: Labels, articles: Indices) -> Tagger:
    """With its landmarks, and no weights yet."""
    corpus, count = embedded.corpus, len(labels.values)
    chosen = np.random.default_rng(0).permutation(articles[labels.given[articles].sum(1) > 0])[
        :MOST_LANDMARKS
    ]
    features = np.stack([each.photos.mean(0) for each in embedded.seen(chosen)])
    mean, scale = features.mean(0), np.empty(features.shape[1], np.float32)
    for part, variance in (slice(-COLOUR_WIDTH), FORM_VARIANCE), (slice(-COLOUR_WIDTH, None), TINT_VARIANCE):
        scale[part] = (variance / (features[:, part].var(0).sum() + 1e-6)) ** 0.5
    heads = Heads(
        mean,
        scale,
        landmarks=(features - mean) * scale,
        weight=np.zeros((count, len(chosen)), np.float32),
        bias=np.zeros(count, np.float32),
        wording=np.ones((len(corpus.sources) + 1, count), np.float32),
    )
    names = [labels.attributes[attribute] for attribute in labels.attribute_of]
    return Tagger(list(zip(names, labels.values, strict=True)), corpus.sources, heads)


def _wording(labels: Labels, attribute: int, articles: Indices) -> Floats:
    """[sources, values]. Another's word counts by the share of a source's articles that brought a new word.

    So a source that has few articles, or never gives the attribute, takes the words of all.
    """
    span, stated = labels.of_attribute(attribute), labels.stated_by_source(attribute)[articles]
    used = ((stated.T @ labels.given[articles][:, span]) * labels.vocabularies[:, span]).toarray()
    openness = np.minimum((used.sum(1) + 1) / (stated.sum(0) + 1), 1)
    return np.where(used, 1, openness[:, None]).astype(np.float32)
