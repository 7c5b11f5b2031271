"""Commands that train a model version and measure one."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fashiondna.catalog_options import reads_catalogs
from fashiondna.terminal import AsJson, load, print_json, print_table, progress, say
from infra.errors import FashionDNAError
from trainer.console import Console
from trainer.options import PRESETS, Mode, PairLoss

if TYPE_CHECKING:
    from infra.catalog import CatalogOptions
    from trainer.data.reading import Inputs


class Part(StrEnum):
    attributes = "attributes"
    pairs = "pairs"
    source = "source"
    attention = "attention"


Catalogs = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[CATALOG]...", help="Files or photo folders. With none, the onboarded articles."),
]
Pairs = Annotated[Path | None, typer.Option(help="A table of street photos: photo, article_id, and any box.")]
Boxes = Annotated[Path | None, typer.Option(help="A COCO file with the street photos' boxes.")]


def _inputs(
    catalogs: list[Path] | None,
    pairs: Path | None,
    boxes: Path | None,
    reading: "CatalogOptions",
) -> "Inputs":
    from trainer.data.reading import Inputs

    if boxes and not pairs:
        raise FashionDNAError("--boxes needs --pairs, which says what article each street photo shows")
    return Inputs(catalogs or (), reading, pairs, boxes)


def _show(metrics: dict[str, Any], beside: dict[str, Any] | None) -> None:
    from trainer.documents.tables import tables

    for table in tables(metrics, beside or {}):
        print(table.title)
        print_table(table.headings, table.rows)
        print()
    if metrics["catalogs"] and beside and "catalogs" in beside:
        print(f"In brackets: {beside['version']}, on the same queries.")


@reads_catalogs
def train(
    name: Annotated[str, typer.Option(help="The new version's name.")],
    catalogs: Catalogs = None,
    pairs: Pairs = None,
    boxes: Boxes = None,
    mode: Annotated[
        Mode | None, typer.Option(help="full also trains the backbone: the default on a GPU.")
    ] = None,
    base: Annotated[str | None, typer.Option(help="The version to start from, if not the starter.")] = None,
    backbone: Annotated[str | None, typer.Option(help="Start from this timm ConvNeXt instead.")] = None,
    preset: Annotated[Literal["300m"] | None, typer.Option(help="Fully train the largest backbone.")] = None,
    random_weights: Annotated[bool, typer.Option("--random-weights", help="Download no backbone.")] = False,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the articles.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Train for this many steps instead.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=4, help="Articles in one process's step.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=0, help="Scales every layer's rate.")] = None,
    views: Annotated[int | None, typer.Option(min=2, help="Fast mode: altered copies of a photo.")] = None,
    pair_loss: Annotated[PairLoss | None, typer.Option(help="By default, contrastive.")] = None,
    without: Annotated[list[Part] | None, typer.Option(help="Leave out a loss, or attention.")] = None,
    processes: Annotated[int | None, typer.Option(min=1, help="By default, one for each GPU.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    as_json: AsJson = False,
    *,
    reading: "CatalogOptions",
) -> None:
    """Train a model version on your articles. After a kill, the same command carries on."""
    if sum(map(bool, (base, backbone, preset))) > 1:
        raise FashionDNAError("give only one of --base, --backbone and --preset")
    if random_weights and not (backbone or preset):
        raise FashionDNAError("--random-weights needs --backbone or --preset")
    settings = load()
    inputs = _inputs(catalogs, pairs, boxes, reading)

    from schemas.records import STARTER
    from trainer import training

    given = {
        "epochs": epochs,
        "steps": steps,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "views": views,
        "pair_loss": pair_loss,
        "without": tuple(sorted({part.value for part in without or ()})),
        "processes": processes,
        "seed": seed,
    }
    options = training.choose_options(mode or ("full" if preset else None), given)
    start = training.Start(base or STARTER, PRESETS[preset] if preset else backbone, not random_weights)
    document = training.train(name, inputs, start, options, settings, Console(say, progress))
    if as_json:
        print_json(document)
    else:
        _show(document, document["base"])
    say(f"Trained {name}. `fashiondna models promote {name}` makes it live.")


@reads_catalogs
def evaluate(
    catalogs: Catalogs = None,
    model: Annotated[str | None, typer.Option(help="The version to measure, if not the live one.")] = None,
    against: Annotated[str | None, typer.Option(help="The version beside it, if not the live one.")] = None,
    report: Annotated[Path | None, typer.Option(help="The HTML file, if not evaluation-MODEL.html.")] = None,
    every_article: Annotated[
        bool, typer.Option("--all", help="Query with every article: for a catalogue that was not trained on.")
    ] = False,
    pairs: Pairs = None,
    boxes: Boxes = None,
    as_json: AsJson = False,
    *,
    reading: "CatalogOptions",
) -> None:
    """Measure a version on held-out styles, beside the live one. Needs no servers."""
    from pipeline.registry import live_version
    from trainer.comparing import compare

    settings = load()
    inputs = _inputs(catalogs, pairs, boxes, reading)
    live = live_version(settings)
    model, against = model or live, against or live
    report = report or Path(f"evaluation-{model}.html")
    metrics = compare([model, against], inputs, every_article, report, settings, Console(say, progress))
    beside = {"version": against, **metrics[against]} if against != model else None
    if as_json:
        print_json({"version": model, **metrics[model], "against": beside, "report": str(report)})
    else:
        _show(metrics[model], beside)
    say(f"Wrote {report}.")
