"""The model card."""

from pathlib import Path
from typing import Any

from pipeline.model.spec import Spec
from trainer.documents.plot import PLOT_FILE
from trainer.documents.rendering import render
from trainer.documents.tables import tables


def write_card(document: dict[str, Any], spec: Spec, folder: Path) -> None:
    compared = list(tables(document, document["base"]))
    card = render("card.md", **document, spec=spec, tables=compared, plot=PLOT_FILE)
    (folder / "README.md").write_text(card, encoding="utf-8")
