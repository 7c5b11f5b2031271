"""What to expect of an article before its own demand is known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from consumers.season.curves import Floats
from consumers.season.likeness import kernel


@dataclass(frozen=True)
class Prior:
    profile: Floats  # [weeks]: the shop's curve
    basis: Floats  # [weeks, K]
    centre: Floats  # [K]: θ of the typical article
    spread: Floats  # [K, K]: the covariance of θ between articles
    photo_share: float
    weights: Floats  # [landmarks, K]; no rows where looks tell nothing
    unexplained: Floats  # [K, K]: the covariance that is left, on articles that the weights had not seen

    def of(self, embedded: NDArray[np.bool_], compared: Floats | None) -> tuple[Floats, Floats]:
        """Each article's mean and precision of θ. `compared` has a row for each that is `embedded`."""
        mean = np.tile(self.centre, (len(embedded), 1))
        if compared is not None and len(self.weights):
            mean[embedded] += kernel(compared, self.photo_share) @ self.weights
        precisions = np.linalg.inv(np.stack([self.spread, self.unexplained])).astype(np.float64)
        return mean, precisions[embedded.astype(int)]
