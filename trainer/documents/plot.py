"""The loss plot."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from trainer.learning.checkpoint import History

PLOT_FILE = "loss.png"
POINTS = 200


def write_loss_plot(history: History, folder: Path) -> None:
    """A panel for each loss, since their scales differ."""
    figure = Figure(figsize=(3.4 * len(history), 2.8), layout="constrained")
    for axes, (name, losses) in zip(
        figure.subplots(1, len(history), squeeze=False)[0], history.items(), strict=True
    ):
        stretches = np.array_split(np.arange(len(losses)), min(POINTS, len(losses)))
        means = [np.mean(losses[steps[0] : steps[-1] + 1]) for steps in stretches]
        axes.plot([steps[-1] + 1 for steps in stretches], means, marker="." if len(means) < 20 else "")
        axes.set(title=name, xlabel="step")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(folder / PLOT_FILE, dpi=110)
