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
# A unit's reach, as a share of the mean squared distance between two articles.
REACHES = (0.5, 1.5)
BLOCK = 4096

Vectors = NDArray[np.float32]


class Student(NamedTuple):
    centres: Vectors  # [units, 128]
    sharpness: Floats  # []
    heads: Floats  # [folds + 1, features, 2]: one that never saw each fold, then their mean

    def features(self, vectors: Vectors) -> Floats:
        exact = vectors.astype(float)  # so that a score does not depend on its batch
        hidden = np.exp(self.sharpness * (exact @ self.centres.T - 1))
        return np.column_stack([hidden, exact, np.ones(len(exact))])

    def predict(self, vectors: Vectors, fold: NDArray[np.intp]) -> Floats:
        """[articles, 2]. An article that was learned from gets the head that never saw it; others have fold -1."""
        predicted = np.empty((len(vectors), 2))
        for head in np.unique(fold):
            own = np.flatnonzero(fold == head)
            for block in np.split(own, range(BLOCK, len(own), BLOCK)):
                predicted[block] = self.features(vectors[block]) @ self.heads[head]
        return predicted


def train(vectors: Vectors, labels: Floats, confidence: Floats, fold: NDArray[np.intp]) -> Student:
    """The reach and the penalty are those that predict the held-out folds best."""
    centres = vectors[np.random.default_rng(0).permutation(len(vectors))[:UNITS]]
    distance = max(1 - float(np.square(vectors.mean(0)).sum()), 1e-3)
    untrained = (Student(centres, np.array(1 / (reach * distance)), np.zeros(0)) for reach in REACHES)
    trained = [_solve(each, vectors, labels, confidence.mean(1), fold) for each in untrained]
    return min(trained, key=lambda pair: pair[0])[1]


def _solve(
    student: Student, vectors: Vectors, labels: Floats, weights: Floats, fold: NDArray[np.intp]
) -> tuple[float, Student]:
    """The held-out loss, and the student. Only sums over the articles are kept."""
    units, size = len(student.centres), student.features(vectors[:1]).shape[1]
    # Makes the penalty that of a Gaussian process, however close two units lie. The bias is all but free.
    spread, axes = np.linalg.eigh(student.features(student.centres)[:, :units])
    whiten = np.diag(np.append(np.ones(size - 1), 100))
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
    return float(loss.min(0).sum()), student._replace(heads=np.concatenate([best, best.mean(0)[None]]))
