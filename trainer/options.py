"""Everything that decides a training run, apart from its data."""

from dataclasses import dataclass
from typing import Literal

Mode = Literal["fast", "full"]
PairLoss = Literal["contrastive", "siamese", "triplet", "quadruplet"]
Part = Literal["attributes", "pairs", "source", "attention"]

PRESETS = {"300m": "convnext_xlarge.fb_in22k"}


@dataclass(frozen=True, kw_only=True)
class Options:
    mode: Mode = "fast"
    epochs: int = 30
    steps: int | None = None
    """In place of `epochs`."""
    batch_size: int = 128
    """Articles in one step of one process."""
    learning_rate: float = 1e-3
    views: int = 4
    """Fast mode: how many altered copies of each photo are cached."""
    pair_loss: PairLoss = "contrastive"
    without: tuple[Part, ...] = ()
    processes: int = 1
    seed: int = 0


DEFAULTS = {
    "fast": Options(),
    "full": Options(mode="full", epochs=10, batch_size=32),
}
