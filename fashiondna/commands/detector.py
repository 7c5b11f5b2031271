"""The garment detector: training it, and running it on photos. Neither needs a server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fashiondna.terminal import AsJson, load, print_json, print_table, progress, say
from infra.errors import FashionDNAError

if TYPE_CHECKING:
    from pipeline.detector.stored import Report

app = typer.Typer(help="Train the garment detector, and show how good it is.", rich_markup_mode=None)

# `train` measures the boxes that `detect` lists by default.
LEAST_SCORE = 0.1


@app.command()
def train(
    coco: Annotated[Path, typer.Argument(metavar="COCO.json", exists=True, dir_okay=False)],
    photos: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="The photos' folder, if it is not beside the file."),
    ] = None,
    by: Annotated[
        Literal["auto", "supercategory", "category"],
        typer.Option(help="The labels. `auto` takes supercategories where the file has several."),
    ] = "auto",
    hold_out: Annotated[
        float, typer.Option(min=0, max=0.9, help="The share of the photos to measure on, and not learn from.")
    ] = 0.2,
    views: Annotated[
        int | None, typer.Option(min=1, help="Altered views of each photo. Time grows in step.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    as_json: AsJson = False,
) -> None:
    """Train a detector on COCO boxes and store it. A running system uses it from the next search."""
    import logging

    from infra.logs import configure_logs
    from infra.stores.objects import Objects
    from pipeline.detector import stored
    from pipeline.detector.coco import read_coco
    from trainer.detector.examples import readable, split

    objects = Objects(load())
    configure_logs(logging.WARNING)  # the exporter logs thousands of lines
    objects.age(stored.KEY)  # a store that is down should fail now, not after the work
    labels, examples = read_coco(coco, photos, by)
    with progress("checking photos", lambda: len(examples)) as update:
        usable, skipped = readable(examples, update)
    for cause in skipped[:10]:
        say(f"Skipped {cause}")
    learning, held_out = split(usable, hold_out)
    say(f"Learning {', '.join(labels)[:300]} from {len(learning):,} photos; {len(held_out):,} are held out.")

    from trainer.detector.precision import measure
    from trainer.detector.training import plan_views, train_graph

    total = plan_views(len(learning), views)
    with progress("training, in views", lambda: total) as update:
        graph = train_graph(learning, len(labels), total, seed, update)
    report = stored.Report(labels=labels, trained_on=len(learning), skipped=skipped)
    with progress("measuring", lambda: len(held_out)) as update:
        report = measure(graph, report, held_out, LEAST_SCORE, update)
    objects.put(stored.KEY, stored.pack(graph, report))
    _show(report, as_json)


@app.command()
def show(as_json: AsJson = False) -> None:
    """Show the stored detector's labels, and its AP50 on held-out photos."""
    from infra.stores.objects import Objects
    from pipeline.detector.stored import fetch

    _show(fetch(Objects(load()))[1], as_json)


@app.command()
def remove() -> None:
    """Delete the stored detector, so that searches take whole photos again."""
    from infra.stores.objects import Objects
    from pipeline.detector.stored import KEY

    Objects(load()).delete(KEY)


def _show(report: "Report", as_json: bool) -> None:
    if as_json:
        print_json(report.model_dump(mode="json"))
        return
    scores = [(label, report.ap50_by_label.get(label)) for label in report.labels] + [("(mean)", report.ap50)]
    print_table(
        ["label", "AP50"], ([name, "-" if score is None else f"{score:.3f}"] for name, score in scores)
    )
    print(
        f"Trained on {report.trained_on:,} photos on {report.created:%Y-%m-%d}, "
        f"measured on {len(report.held_out):,} others; {len(report.skipped):,} skipped."
    )


def detect(
    photos: Annotated[list[str], typer.Argument(metavar="PHOTO...", help="Files or URLs.")],
    min_score: Annotated[
        float, typer.Option(min=0.01, max=1, help="Leave out fainter boxes. From 0.4, most are right.")
    ] = LEAST_SCORE,
    as_json: AsJson = False,
) -> None:
    """Find the garments in photos. Boxes are X,Y,WIDTH,HEIGHT in pixels of the upright photo."""
    from contextlib import closing

    from infra.photo_files import UnreadablePhotoError
    from infra.stores.objects import Objects
    from pipeline.detector.photo import Photo, box_text
    from pipeline.detector.running import Detector
    from pipeline.detector.stored import fetch
    from pipeline.originals import Originals
    from pipeline.photos.decode import PhotoError

    settings = load()
    detector = Detector(*fetch(Objects(settings)))
    results, failures = [], []
    with closing(Originals(settings)) as originals, progress("detecting", lambda: len(photos)) as update:
        for done, (address, data) in enumerate(originals.read_each(photos, lambda each: [each]), 1):
            result: dict[str, Any] = {"photo": address, "garments": []}
            try:
                if isinstance(data, Exception):
                    raise data
                found = detector.find(Photo.decode(data[0]), min_score)
                result["garments"] = [detector.describe(each).model_dump() for each in found]
            except (PhotoError, UnreadablePhotoError) as error:
                result["error"] = str(error) if address in str(error) else f"{address}: {error}"
                failures.append(result["error"])
            results.append(result)
            update(done)
    if as_json:
        print_json(results)
    elif len(failures) < len(results):
        rows = (
            [result["photo"], each["label"], f"{each['score']:.2f}", box_text(each["box"])]
            for result in results
            for each in result["garments"]
        )
        print_table(["photo", "label", "score", "box"], rows)
    if failures:
        raise FashionDNAError(failures[0] + f" (and {len(failures) - 1} more)" * (len(failures) > 1))
