"""Directions in fashion space."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fashiondna.commands.search import Count, Where, search_parameters
from fashiondna.terminal import AsJson, pairs, print_json, print_table, say

app = typer.Typer(
    help="Learn directions such as red to blue, and sort, map and search along them.", rich_markup_mode=None
)

# Below this AUC an axis orders its own examples poorly.
WEAK = 0.75

Name = Annotated[str, typer.Argument(metavar="AXIS")]
Side = Annotated[int, typer.Option(min=1, max=30)]


def _show(axes: list[dict[str, Any]]) -> None:
    from consumers.axes.axis import describe

    def row(axis: dict[str, Any]) -> list[object]:
        examples = axis["problem"] or "{:,} and {:,}".format(*axis["examples"])
        return [axis["name"], describe(axis["from"]), describe(axis["to"]), axis["auc"], examples]

    print_table(["axis", "from", "to", "AUC", "examples"], map(row, axes))


@app.command()
def learn(
    name: Name,
    end: Annotated[list[str], typer.Option("--to", metavar="NAME=VALUE", help="The articles at its end.")],
    start: Annotated[
        list[str] | None, typer.Option("--from", metavar="NAME=VALUE", help="By default, all the others.")
    ] = None,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """Learn an axis from the catalogue's attributes, or replace the one of that name."""
    from fashiondna.client import call

    conditions = {
        key: pairs(texts, f"--{key}") for key, texts in {"from": start, "to": end, "where": where}.items()
    }
    axis = call("POST", "axes", json={"name": name, **conditions})
    if as_json:
        print_json(axis)
    else:
        _show([axis])
    if axis["auc"] < WEAK:
        say(
            "The model barely tells these two ends apart. More examples, or a model trained on them, would help."
        )


@app.command("list")
def list_axes(as_json: AsJson = False) -> None:
    """Show each axis, with how well it orders articles that it was not learnt from."""
    from fashiondna.client import call

    axes = call("GET", "axes")
    if as_json:
        print_json(axes)
    elif axes:
        _show(axes)
    else:
        print("No axis yet. Try: fashiondna axes learn warmth --from colour=Blue --to colour=Red")


@app.command()
def remove(name: Name) -> None:
    """Forget an axis."""
    from fashiondna.client import request

    request("DELETE", "axes", params={"axis": name})


@app.command()
def sort(
    name: Name,
    article_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="By default, all.")
    ] = None,
    where: Where = None,
    k: Annotated[int | None, typer.Option("-k", min=1, help="Only the first so many.")] = None,
    reverse: Annotated[bool, typer.Option("--reverse", help="Start from the axis's end.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a spreadsheet.")] = None,
    as_json: AsJson = False,
) -> None:
    """Sort articles along an axis. The average one at its start is at -1, and at its end at 1."""
    from fashiondna.client import call
    from infra.spreadsheet import to_csv

    pairs(where, "--where")
    parameters = {"axis": name, "where": where or [], "reverse": reverse} | ({"k": k} if k else {})
    found = call("POST", "axes/sort", params=parameters, json={"article_ids": article_ids or None})
    headings = ["position", "article_id", "title"]
    rows = [[round(each["position"], 3), each["article_id"], each["title"]] for each in found["articles"]]
    if csv:
        csv.write_bytes(to_csv(headings, rows))
    if as_json:
        print_json(found)
    elif not csv:
        print_table(headings, rows)


@app.command()
def more(
    name: Name,
    article_id: Annotated[str, typer.Argument(metavar="ID")],
    amount: Annotated[
        float, typer.Option(min=-4, max=4, help="1 is as far as from the start to the end; below 0 is less.")
    ] = 1,
    k: Count = 10,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """List articles like this one, but further along an axis."""
    from fashiondna.client import call, in_path

    parameters = search_parameters(k, where) | {"axis": name, "amount": amount}
    found = call("GET", f"axes/more/{in_path(article_id)}", params=parameters)
    if as_json:
        print_json(found)
        return
    say(
        f"{article_id} is at {found['position']:.2f}."
        + " Nothing like it lies further." * (not found["hits"])
    )
    print_table(
        ["score", "position", "article", "title"],
        ([f"{h['score']:.3f}", f"{h['position']:.2f}", h["article_id"], h["title"]] for h in found["hits"]),
    )


@app.command("map")
def draw_map(
    x: Annotated[str, typer.Argument(metavar="ACROSS")],
    y: Annotated[str, typer.Argument(metavar="UPWARDS")],
    out: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Without --json, map.png.")] = None,
    where: Where = None,
    columns: Side = 14,
    rows: Side = 8,
    as_json: AsJson = False,
) -> None:
    """Draw a map of thumbnails on two axes."""
    from fashiondna.client import call, request

    pairs(where, "--where")
    parameters = {"x": x, "y": y, "where": where or [], "columns": columns, "rows": rows}
    if out := out or (None if as_json else Path("map.png")):
        out.write_bytes(request("GET", "axes/map.png", params=parameters).content)
        say(f"Wrote {out}.")
    if as_json:
        print_json(call("GET", "axes/map", params=parameters))
