"""SizeNet's student: a network from the embedding to the teacher's two labels.

One hidden layer of radial units lies beside the embedding itself, and the output layer is solved exactly,
with each label weighted by the teacher's confidence. That suits a few hundred articles, and takes seconds.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from consumers.size.counts import Floats

UNITS, FOLDS = 512, 10
PENALTIES = 3.0 ** np.arange(-5, 7)
# A unit answers exp(sharpness × (cosine - 1)).
SHARPNESS = (0.7, 2.0)
BLOCK = 4096

Vectors = NDArray[np.float32]


class Student(NamedTuple):
    centres: Vectors  # [units, 128]
    sharpness: Floats  # []
    resting: Floats  # [units]: each one's mean, so that the network needs no bias
    heads: Floats  # [folds + 1, features, 2]: one that never saw each fold, then their mean

    def features(self, vectors: Vectors) -> Floats:
        exact = vectors.astype(float)  # so that a score does not depend on its batch
        hidden = np.exp(self.sharpness * (exact @ self.centres.T - 1))
        return np.column_stack([hidden - self.resting, exact])

    def predict(self, vectors: Vectors, fold: NDArray[np.intp]) -> Floats:
        """[articles, 2]. An article that was learned from gets the head that never saw it; others have fold -1."""
        predicted = np.empty((len(vectors), 2))
        for head in np.unique(fold):
            own = np.flatnonzero(fold == head)
            for block in np.split(own, range(BLOCK, len(own), BLOCK)):
                predicted[block] = self.features(vectors[block]) @ self.heads[head]
        return predicted


def train(vectors: Vectors, labels: Floats, confidence: Floats, fold: NDArray[np.intp]) -> Student:
    """The sharpness and the penalty are those that predict the held-out folds best."""
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[:BLOCK]]
    centres, weights = sample[:UNITS], confidence.mean(1)
    # A bias would differ by fold, against that fold's own labels, and so would seem to predict them.
    labels = labels - np.average(labels, 0, weights)
    trained = []
    for sharpness in SHARPNESS:
        resting = np.exp(sharpness * (sample @ centres.T - 1)).mean(0, dtype=float)
        untrained = Student(centres, np.array(sharpness), resting, np.zeros(0))
        trained.append(_solve(untrained, vectors, labels, weights, fold))
    return min(trained, key=lambda pair: pair[0])[1]


def _solve(
    student: Student, vectors: Vectors, labels: Floats, weights: Floats, fold: NDArray[np.intp]
) -> tuple[float, Student]:
    """The held-out loss, and the student. Only sums over the articles are kept."""
    units, size = len(student.centres), student.features(vectors[:1]).shape[1]
    # Makes the penalty that of a Gaussian process, however close two units lie.
    spread, axes = np.linalg.eigh(student.features(student.centres)[:, :units] + student.resting)
    whiten = np.eye(size)
    whiten[:units, :units] = axes / np.sqrt(spread.clip(0) + 1e-4)
    gram, moment = np.zeros((FOLDS, size, size)), np.zeros((FOLDS, size, 2))
    for number in range(FOLDS):
        own = np.flatnonzero(fold == number)
        for block in np.split(own, range(BLOCK, len(own), BLOCK)):
            root = np.sqrt(weights[block, None])
            features = root * student.features(vectors[block]) @ whiten
            gram[number] += features.T @ features
            moment[number] += features.T @ (root * labels[block])
    heads, loss = np.empty((len(PENALTIES), FOLDS, size, 2)), np.zeros((len(PENALTIES), 2))
    for number in range(FOLDS):
        strength, axes = np.linalg.eigh(gram.sum(0) - gram[number])
        projected = axes.T @ (moment.sum(0) - moment[number])
        heads[:, number] = head = axes @ (projected / (strength[:, None] + PENALTIES[:, None, None]))
        loss += (head * (gram[number] @ head - 2 * moment[number])).sum(1)
    best = whiten @ np.stack([heads[penalty, ..., side] for side, penalty in enumerate(loss.argmin(0))], -1)
    best *= loss.min(0) < 0  # an output that is worse than silence stays silent
    return float(loss.min(0).sum()), student._replace(heads=np.concatenate([best, best.mean(0)[None]]))
