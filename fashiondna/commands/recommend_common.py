"""What the `recommend` commands share."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from fashiondna.terminal import print_table
from schemas import limits

Count = Annotated[int, typer.Option("-k", min=1, max=limits.HITS, help="How many articles to return.")]
Articles = Annotated[list[str], typer.Argument(metavar="ID...")]
Customer = Annotated[str | None, typer.Option(metavar="ID", help="By default, an anonymous visitor.")]
Clicks = Annotated[
    list[str] | None,
    typer.Option("--click", metavar="ID", help="An article just looked at; the latest last."),
]


def ask(method: str, path: str, body: Any = None, **parameters: Any) -> Any:
    """A command sees all the feedback that an earlier command waited for."""
    from fashiondna.client import call

    given = {name: value for name, value in parameters.items() if value is not None}
    return call(method, f"recommend/{path}", json=body, params={**given, "fresh": True})


def show_hits(hits: Iterable[dict[str, Any]], *first: str) -> None:
    rows = (
        [*map(hit.get, first), f"{hit['score']:.3f}", hit["article_id"], hit.get("title")] for hit in hits
    )
    print_table([*first, "score", "article", "title"], rows)
