"""From the tagger's scores to confidences that can be read as probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from pipeline.model.folder import Floats
from trainer.data.labels import Mask

# Only an attribute's few likeliest values are ever shown, so they are the ones to get right.
VALUES_FITTED = 3
# The (slope, offset) where there is nothing to calibrate on.
UNCALIBRATED = np.array([1, -3], np.float32)
# How strongly an attribute with few examples is held to the scaling of all attributes together.
PRIOR_STRENGTH = 4.0

Examples = tuple[Floats, Mask]


def likeliest(scores: Floats, truths: Mask) -> Examples:
    """From [articles, values] of one attribute."""
    best = np.argsort(-scores, axis=1)[:, :VALUES_FITTED]
    return np.take_along_axis(scores, best, 1).ravel(), np.take_along_axis(truths, best, 1).ravel()


def calibrate(attributes: Sequence[Examples]) -> list[Floats]:
    """Platt scaling for each attribute, from articles that its scores were not fitted on."""
    scores, truths = map(np.concatenate, zip(*attributes, strict=True))
    overall = fit_platt(scores, truths, UNCALIBRATED)
    return [fit_platt(*examples, overall) for examples in attributes]


def fit_platt(logits: Floats, truths: Mask, prior: Floats) -> Floats:
    """The (slope, offset) of greatest likelihood, drawn toward `prior`. The slope stays positive."""
    inputs = np.stack([logits, np.ones_like(logits)], axis=1).astype(np.float64)

    def cost(scaling: Any) -> tuple[float, Any]:
        scaled, drift = inputs @ scaling, scaling - prior
        loss = (np.logaddexp(0, scaled) - scaled * truths).sum() + PRIOR_STRENGTH * (drift @ drift) / 2
        return loss, inputs.T @ (expit(scaled) - truths) + PRIOR_STRENGTH * drift

    return np.asarray(minimize(cost, prior, jac=True, bounds=[(0.05, None), (None, None)]).x, np.float32)
