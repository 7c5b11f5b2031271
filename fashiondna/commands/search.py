"""Looking for articles."""

from typing import Annotated, Any

import typer

from fashiondna.terminal import AsJson, load, pairs, print_json, print_table
from schemas import limits

Count = Annotated[int, typer.Option("-k", min=1, max=limits.HITS, help="How many articles to return.")]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE", help="An attribute, source or style_id. One name twice means either value."
    ),
]


def search_parameters(k: int, where: list[str] | None) -> dict[str, Any]:
    pairs(where, "--where")
    return {"k": k, "where": where or []}


def show_hits(found: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        rows = ([f"{hit['score']:.3f}", hit["article_id"], hit["title"]] for hit in found["hits"])
        print_table(["score", "article", "title"], rows)


def similar(
    article_id: Annotated[str, typer.Argument(metavar="ID")],
    k: Count = 10,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """List the articles that look most like one article."""
    from fashiondna.client import call, in_path

    show_hits(call("GET", f"similar/{in_path(article_id)}", params=search_parameters(k, where)), as_json)


def search(
    photos: Annotated[
        list[str], typer.Argument(metavar="PHOTO...", help="Files or URLs, all of one garment.")
    ],
    k: Count = 10,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """List the articles that look most like a photo."""
    from contextlib import closing

    from fashiondna.client import call
    from pipeline.originals import Originals

    parameters = search_parameters(k, where)
    with closing(Originals(load())) as originals:
        files = [("photos", file) for file in zip(photos, originals.read(photos), strict=True)]
    show_hits(call("POST", "search", params=parameters, files=files), as_json)
