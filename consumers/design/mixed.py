"""The mixed-effects model for articles that are each seen in the same few contexts.

A context is a segment in a period. Article a has y[a] = features[a] @ effects + own[a] + ε, a number per context.
Each row of `effects` has the prior covariance Σₖ varianceₖ · kernelₖ over contexts: the kernel of all ones gives
the fixed effects, and the others the random ones, by segment and by time.
`own` is what attributes do not explain. It is integrated out article by article, so the work
grows with the articles only linearly.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, lapack
from scipy.special import expit, logit

from consumers.design.arrays import Flags, Floats, Ints

SMALLEST_VARIANCE, LARGEST_VARIANCE = 1e-6, 16.0
MOST_STEPS, SETTLED = 40, 2e-3
ROWS_AT_ONCE = 4096
# In degrees of freedom: how firmly a gene's variance is drawn to that of the other genes.
POOLING = 6.0


@dataclass(frozen=True)
class Priors:
    kernels: Floats  # [kernels, contexts, contexts]
    groups: Ints  # [features]: the row of `variances` for each
    variances: Floats  # [groups + 1, kernels]; the last row is for the articles' own effects
    estimated: Flags  # shaped as `variances`
    pooled: Flags  # [groups + 1]

    @property
    def covariances(self) -> Floats:
        return np.tensordot(self.variances, self.kernels, 1)


@dataclass(frozen=True)
class Posterior:
    effects: Floats  # [features, contexts]
    covariance: Floats  # [features, contexts, features, contexts]
    fitted: Floats  # [articles, contexts]
    residuals: Floats  # [articles, contexts], weighted by their precision
    residual_covariance: Floats  # [articles, contexts, contexts]


class MixedModel:
    def __init__(self, features: sparse.csr_array) -> None:
        blocks = (
            features[start : start + ROWS_AT_ONCE] for start in range(0, features.shape[0], ROWS_AT_ONCE)
        )
        self._features, self._products = features, sparse.vstack(list(map(_half_products, blocks)), "csr")

    def solve(self, y: Floats, precision: Floats, priors: Priors) -> Posterior:
        """Exact, for given variances. `precision` is that of ε, and zero where nothing was seen."""
        size, contexts = self._features.shape[1], y.shape[1]
        covariances, root = priors.covariances, np.sqrt(precision)
        scale = root[:, :, None] * root[:, None, :]
        weights = scale * np.linalg.inv(np.eye(contexts) + scale * covariances[-1])
        gram = (self._products.T @ weights.reshape(len(y), -1)).reshape(size, size, contexts, contexts)
        gram = gram + gram.swapaxes(0, 1)
        gram[np.arange(size), np.arange(size)] += np.linalg.inv(covariances[:-1])[priors.groups]
        covariance = _inverse(gram.transpose(0, 2, 1, 3).reshape(size * contexts, -1))
        effects = (covariance @ (self._features.T @ np.matvec(weights, y)).ravel()).reshape(size, contexts)
        explained = self._features @ effects
        residuals = np.matvec(weights, y - explained)
        covariance = covariance.reshape(size, contexts, size, contexts)
        doubt = (self._products @ covariance.transpose(0, 2, 1, 3).reshape(size**2, -1)).reshape(
            weights.shape
        )
        doubt = doubt + doubt.swapaxes(1, 2)
        fitted = explained + residuals @ covariances[-1]
        return Posterior(effects, covariance, fitted, residuals, weights - weights @ doubt @ weights)

    def fit_shares(self, positive: Floats, trials: Floats, priors: Priors) -> tuple[Posterior, Priors]:
        """On the logit scale, by penalised quasi-likelihood, with the variances estimated along the way."""
        fitted = logit((positive + 1) / (trials + 2))
        for _ in range(MOST_STEPS):
            share = expit(fitted)
            precision = trials * share * (1 - share)
            y = fitted + (positive - trials * share) / np.maximum(precision, 1e-12)
            posterior = self.solve(y, precision, priors)
            before, priors = priors, estimate_variances(posterior, priors)
            # A full step can overshoot for good where feedback is unanimous.
            step = (posterior.fitted.clip(-9, 9) - fitted).clip(-2, 2)
            fitted += step
            moved = np.abs(np.sqrt(priors.variances) - np.sqrt(before.variances)).max()
            if max(moved, np.abs(step).mean()) < SETTLED:
                break
        return posterior, priors


def estimate_variances(posterior: Posterior, priors: Priors) -> Priors:
    """One Fellner-Schall step. Without pooling, its fixed point is the restricted maximum likelihood."""
    features = np.arange(len(priors.groups))
    inverse = np.linalg.inv(priors.covariances[:-1])[priors.groups]
    pulls = np.matvec(inverse, posterior.effects)
    seen, expected = (np.zeros((len(priors.variances), *inverse.shape[1:])) for _ in range(2))
    np.add.at(seen, priors.groups, pulls[:, :, None] * pulls[:, None, :])
    np.add.at(
        expected, priors.groups, inverse - inverse @ posterior.covariance[features, :, features] @ inverse
    )
    seen[-1], expected[-1] = posterior.residuals.T @ posterior.residuals, posterior.residual_covariance.sum(0)

    old, pooled = priors.variances, priors.pooled
    squares = old**2 * np.einsum("gcd,kcd->gk", seen, priors.kernels)
    freedom = np.maximum(old * np.einsum("gcd,kcd->gk", expected, priors.kernels), 1e-12)
    if pooled.any():
        # Weighted towards the small variances, so that one gene that matters lends no credit to the rest.
        usual = (squares / old)[pooled].sum(0) / (freedom / old)[pooled].sum(0)
        squares[pooled] += POOLING * usual
        freedom[pooled] += POOLING
    new = (squares / freedom).clip(SMALLEST_VARIANCE, LARGEST_VARIANCE)
    return replace(priors, variances=np.where(priors.estimated, new, old))


def _half_products(rows: sparse.csr_array) -> sparse.csr_array:
    """[n, p²]: a half of each row's outer product with itself. Adding its transpose gives the whole."""
    counts, size = np.diff(rows.indptr), rows.shape[1]
    partners = rows.indptr[1:].repeat(counts) - np.arange(rows.nnz)  # itself, and those after it in its row
    left = np.arange(rows.nnz).repeat(partners)
    right = left + np.arange(len(left)) - (partners.cumsum() - partners)[left]
    products = rows.data[left] * rows.data[right] / (1 + (left == right))
    columns = (rows.indices[left] * size + rows.indices[right]).astype(np.int32)
    starts = np.append(0, (counts * (counts + 1) // 2).cumsum()).astype(np.int32)
    return sparse.csr_array((products, columns, starts), (rows.shape[0], size**2))


def _inverse(matrix: Floats) -> Floats:
    upper = np.triu(lapack.dpotri(cho_factor(matrix, check_finite=False)[0])[0])
    return np.asarray(upper + np.triu(upper, 1).T)
