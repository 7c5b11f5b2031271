"""What the values of one attribute look like: linear discriminant analysis, fitted once for each fold.

An article is always judged by the fit that left its fold out, so a wrong label cannot vouch for itself.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Numbers = NDArray[np.intp]

FOLDS = 8
# A value with fewer examples outside a fold is unknown to that fold.
FEWEST_EXAMPLES = 3
SHRINKAGE = 0.3  # of the covariance, towards a sphere
# The share of labels that is taken to be wrong before the photos are seen.
WRONG_SHARE = 0.05
CALIBRATION_EXAMPLES = 2000
SHARPNESSES = np.geomspace(0.002, 1.5, 30).tolist()
_IMPOSSIBLE = -1e4


@dataclass(frozen=True)
class Discriminant:
    weights: Floats  # [folds, values, 128]
    biases: Floats  # [folds, values]
    shares: Floats  # [folds, values] among the examples; 0 for an unknown value

    def chances(self, vectors: Floats, folds: Numbers) -> Floats:
        """[n, values], calibrated. A row is all 0 where its fold knows no value."""
        return _chances(self.evidence(vectors, folds), self.shares[folds])

    def evidence(self, vectors: Floats, folds: Numbers) -> Floats:
        """[n, values] log likelihoods, up to a constant for each row."""
        evidence = self.biases[folds]
        for fold in np.unique(folds):
            evidence[folds == fold] += vectors[folds == fold] @ self.weights[fold].T
        return evidence


def fit_discriminant(vectors: Floats, folds: Numbers, labels: Numbers, values: int) -> Discriminant:
    """One example a row: an article with two values is two examples. `labels` are below `values`."""
    counts = np.zeros((FOLDS, values))
    sums = np.zeros((FOLDS, values, vectors.shape[1]))
    squares = np.zeros((FOLDS, vectors.shape[1], vectors.shape[1]))
    for fold in np.unique(folds):
        own, its_labels = vectors[folds == fold].astype(np.float64), labels[folds == fold]
        counts[fold], squares[fold] = np.bincount(its_labels, minlength=values), own.T @ own
        sums[fold] = np.stack([np.bincount(its_labels, column, values) for column in own.T], axis=1)
    others = (each.sum(0) - each for each in (counts, sums, squares))
    weights, biases, shares = (np.array(part, np.float32) for part in zip(*map(_solve, *others), strict=True))

    some = slice(None, None, len(labels) // CALIBRATION_EXAMPLES + 1)
    evidence = Discriminant(weights, biases, shares).evidence(vectors[some], folds[some])
    sharpness = _best_sharpness(evidence, shares[folds[some]], labels[some])
    return Discriminant(weights * sharpness, biases * sharpness, shares)


def _solve(
    counts: NDArray[np.float64], sums: NDArray[np.float64], squares: NDArray[np.float64]
) -> tuple[NDArray[np.float64], ...]:
    total, dimensions = max(counts.sum(), 1), len(squares)
    centre = sums.sum(0) / total
    within = (squares - sums.T @ (sums / counts.clip(min=1)[:, None])) / total
    sphere = max(within.trace(), 0.01) / dimensions * np.eye(dimensions)
    # As if each value had one more example, at the centre: a rare value's mean is mostly noise.
    offsets = (sums - counts[:, None] * centre) / (counts[:, None] + 1)
    weights = np.linalg.solve((1 - SHRINKAGE) * within + SHRINKAGE * sphere, offsets.T).T
    biases = -(weights * (centre + offsets / 2)).sum(1)
    known = np.where(counts >= FEWEST_EXAMPLES, counts, 0)
    return weights, biases, known / max(known.sum(), 1)


def _chances(evidence: Floats, shares: Floats) -> Floats:
    evidence = np.where(shares > 0, evidence, _IMPOSSIBLE)
    odds = shares * np.exp((evidence - evidence.max(1, keepdims=True)).clip(min=-50))
    return np.asarray(odds / odds.sum(1, keepdims=True).clip(min=1e-30))


def _best_sharpness(evidence: Floats, shares: Floats, labels: Numbers) -> float:
    """Embeddings are not Gaussian, so the raw evidence is too sure. Where photos tell nothing, this nears 0."""
    own = np.arange(len(labels)), labels

    def surprise(sharpness: float) -> float:
        # With a floor, so that the few labels that really are wrong do not set the scale.
        return float(
            -np.log(_chances(evidence * sharpness, shares)[own] + WRONG_SHARE * shares[own] + 1e-9).sum()
        )

    return float(min(SHARPNESSES, key=surprise))
