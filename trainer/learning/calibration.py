"""From the trained heads to a tagger whose confidences can be read as probabilities."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor, nn

from pipeline.model.folder import Floats
from pipeline.model.tags import Heads, Tagger
from trainer.data.labels import Labels, Mask
from trainer.data.splits import Indices
from trainer.learning.network import HEAD_SCALE, Learner

MOST_ARTICLES = 2000
# Only an attribute's few likeliest values are ever shown, so they are the ones to get right.
VALUES_FITTED = 3
# How strongly an attribute with few examples is held to the scaling of all attributes together.
PRIOR_STRENGTH = 4.0


def make_tagger(learner: Learner, labels: Labels) -> Tagger | None:
    if not (learner.attributes and learner.wording):
        return None

    def array(values: Tensor, scale: float = 1) -> Floats:
        return np.asarray((values.detach() * scale).numpy())

    hidden, out = (layer for layer in learner.wording if isinstance(layer, nn.Linear))
    heads = Heads(
        weight=array(learner.attributes.weight, HEAD_SCALE),
        bias=array(learner.attributes.bias),
        wording_hidden=array(hidden.weight, HEAD_SCALE),
        wording_hidden_bias=array(hidden.bias),
        wording_out=array(out.weight),
        wording_out_bias=array(out.bias),
        vocabularies=labels.vocabularies.toarray(),
        slope=np.ones(len(labels.values), np.float32),
        offset=np.zeros(len(labels.values), np.float32),
    )
    names = [labels.attributes[attribute] for attribute in labels.attribute_of]
    return Tagger(list(zip(names, labels.values, strict=True)), heads)


def calibrate(tagger: Tagger, labels: Labels, articles: Indices, embeddings: Floats) -> Tagger:
    """Platt scaling for each attribute, on articles that the heads were not trained on."""
    articles, logits = articles[:MOST_ARTICLES], tagger.logits(embeddings[:MOST_ARTICLES])
    given, known = labels.given[articles].toarray(), labels.known(articles)
    examples: list[tuple[Any, Any]] = []
    for span in tagger.spans.values():
        stated = known[:, span].any(1)
        likeliest = np.argsort(-logits[stated, span], axis=1)[:, :VALUES_FITTED]
        scores, truths = (
            np.take_along_axis(each[stated, span], likeliest, 1).ravel() for each in (logits, given)
        )
        examples.append((scores, truths))
    all_scores, all_truths = map(np.concatenate, zip(*examples, strict=True))
    overall = fit_platt(all_scores, all_truths, np.array([1, 0], np.float32))
    slope, offset = tagger.heads.slope.copy(), tagger.heads.offset.copy()
    for span, (scores, truths) in zip(tagger.spans.values(), examples, strict=True):
        slope[span], offset[span] = fit_platt(scores, truths, overall)
    return Tagger(tagger.labels, replace(tagger.heads, slope=slope, offset=offset))


def fit_platt(logits: Floats, truths: Mask, prior: Floats) -> Floats:
    """The (slope, offset) of greatest likelihood, drawn toward `prior`. The slope stays positive."""
    inputs = np.stack([logits, np.ones_like(logits)], axis=1).astype(np.float64)

    def cost(scaling: Any) -> tuple[float, Any]:
        scaled, drift = inputs @ scaling, scaling - prior
        loss = (np.logaddexp(0, scaled) - scaled * truths).sum() + PRIOR_STRENGTH * (drift @ drift) / 2
        return loss, inputs.T @ (expit(scaled) - truths) + PRIOR_STRENGTH * drift

    return np.asarray(minimize(cost, prior, jac=True, bounds=[(0.05, None), (None, None)]).x, np.float32)
