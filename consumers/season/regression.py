"""Kernel ridge regression from looks to θ, in which each article counts for what its demand really shows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg

from consumers.season.curves import Floats, Likelihood, times
from consumers.season.likeness import kernel

PHOTO_SHARES = (0.1, 0.4, 0.9)
# The variance that looks may explain, relative to all that there is between articles.
STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1.0)
FOLDS = 5
ENOUGH_TO_CHOOSE_BY = 1000


def integrate(likelihood: Likelihood, covariance: Floats) -> Likelihood:
    """The likelihood of the prior's mean, when θ lies around that with this covariance."""
    precision = np.linalg.inv(covariance)
    gain = precision @ np.linalg.inv(likelihood.precision + precision)
    return Likelihood(precision - gain @ precision, times(gain, likelihood.pull))


@dataclass(frozen=True)
class Regression:
    photo_share: float
    projection: Floats  # [landmarks, F]: from the kernel to features (Nyström's method)
    features: NDArray[np.float32]  # [articles, F]
    penalty: Floats  # [K, K]

    @classmethod
    def of(cls, compared: Floats, between: Floats, photo_share: float, penalty: Floats) -> Self:
        values, vectors = np.linalg.eigh(kernel(between, photo_share))
        kept = values > 1e-5 * max(values[-1], 1)
        projection = vectors[:, kept] / np.sqrt(values[kept])
        features = (kernel(compared, photo_share) @ projection).astype(np.float32)
        return cls(photo_share, projection, features, penalty)

    @classmethod
    def best(
        cls, marginal: Likelihood, spread: Floats, compared: Floats, between: Floats, known: Self | None
    ) -> Self | None:
        """By cross-validation, keeping a `known` photo share. None where nothing beats ignoring looks."""
        precision = np.linalg.inv(spread).astype(np.float64)
        best, highest = None, 0.0
        for share in [known.photo_share] if known else PHOTO_SHARES:
            regression, previous = known or cls.of(compared, between, share, precision), -np.inf
            for strength in STRENGTHS:
                candidate = replace(regression, penalty=precision / strength)
                mean = candidate.held_out(marginal, ENOUGH_TO_CHOOSE_BY)
                gain = float((mean * (marginal.pull - times(marginal.precision, mean) / 2)).sum())
                if gain > highest:
                    best, highest = candidate, gain
                if gain < previous:
                    break
                previous = gain
        return best

    def held_out(self, marginal: Likelihood, enough: float = np.inf) -> Floats:
        """Each article's θ from a fit without it. Those after the first `enough` may stay 0."""
        folds = np.random.default_rng(0).permutation(len(self.features)) % FOLDS
        mean = np.zeros_like(marginal.pull)
        for fold in range(FOLDS):
            if (folds < fold).sum() < enough:
                mean[folds == fold] = self.features[folds == fold] @ self._solve(marginal, folds != fold)
        return mean

    def weights(self, marginal: Likelihood) -> Floats:
        """[landmarks, K]"""
        return self.projection @ self._solve(marginal, np.ones(len(self.features), bool))

    def _solve(self, marginal: Likelihood, rows: NDArray[np.bool_]) -> Floats:
        """[F, K], by conjugate gradients: the F × K unknowns are too many for one matrix."""
        features, precision = self.features[rows], marginal.precision[rows].astype(np.float32)
        shape = features.shape[1], len(self.penalty)
        # The features are close to orthogonal, so each one's own K × K block is a good preconditioner.
        blocks = np.square(features).T @ precision.reshape(len(features), shape[1] ** 2)
        inverses = np.linalg.inv(blocks.reshape(-1, shape[1], shape[1]) + self.penalty).astype(np.float64)

        def curvature(flat: Floats) -> Floats:
            weights = flat.reshape(shape)
            pulls = np.einsum("aij,aj->ai", precision, features @ weights.astype(np.float32))
            return np.ravel(features.T @ pulls + weights @ self.penalty)

        size = (shape[0] * shape[1],) * 2
        solution, _ = cg(
            LinearOperator(size, curvature, dtype=float),
            np.ravel(features.T @ marginal.pull[rows].astype(np.float32)).astype(float),
            rtol=3e-3,
            maxiter=40,
            M=LinearOperator(size, lambda flat: times(inverses, flat.reshape(shape)).ravel(), dtype=float),
        )
        return np.reshape(solution, shape)
