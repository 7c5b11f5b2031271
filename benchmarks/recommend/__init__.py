"""Quality and speed of the recommendations. Each measurement yields a table's headings, and then its rows."""

from collections.abc import Iterator, Sequence

import numpy as np

Rows = Iterator[Sequence[str]]


def with_interval(samples: np.ndarray, digits: int) -> str:
    """The mean, and half the width of its 95% interval."""
    return f"{samples.mean():.{digits}f} ± {1.96 * samples.std() / len(samples) ** 0.5:.{digits}f}"
