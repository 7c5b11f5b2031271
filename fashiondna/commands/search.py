"""Looking for articles."""

from typing import TYPE_CHECKING, Annotated

import typer

from fashiondna.terminal import AsJson, connected, pairs, print_json, print_table

if TYPE_CHECKING:
    from consumers.search.query import Hit
    from infra.stores.index import Index

Count = Annotated[int, typer.Option("-k", min=1, max=1000, help="How many articles to return.")]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE", help="An attribute, source or style_id. One name twice means either value."
    ),
]


def live_index() -> "Index":
    """The switch is read once, so a query's vector and its index are of one version."""
    from infra.kafka.switch import read_switch
    from infra.stores.index import Index

    with connected() as kafka:
        return Index(kafka.settings, read_switch(kafka).live)


def show_hits(hits: "list[Hit]", version: str, as_json: bool) -> None:
    if as_json:
        print_json({"model_version": version, "hits": [vars(hit) for hit in hits]})
    else:
        print_table(
            ["score", "article", "title"], ([f"{hit.score:.3f}", hit.article_id, hit.title] for hit in hits)
        )


def similar(
    article_id: Annotated[str, typer.Argument(metavar="ID")],
    k: Count = 10,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """List the articles that look most like one article."""
    from consumers.search import query

    conditions, index = pairs(where, "--where"), live_index()
    show_hits(query.similar(index, article_id, k, conditions), index.version, as_json)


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

    from consumers.search import query
    from infra.errors import FashionDNAError
    from pipeline.embedder import Embedder
    from pipeline.originals import Originals
    from pipeline.photos.decode import PhotoError, make_rendition
    from pipeline.registry import open_model

    conditions, index = pairs(where, "--where"), live_index()
    settings = index.settings
    with closing(Originals(settings)) as originals:
        data = originals.read(photos)
    try:  # prepared just as the stream prepares an article's photos
        data = [make_rendition(photo) for photo in data]
    except PhotoError as error:
        raise FashionDNAError(f"{', '.join(photos)}: {error}") from None
    (vector,) = Embedder(open_model(settings, index.version), settings.engine, settings.cache).embed([data])
    if isinstance(vector, Exception):
        raise vector
    show_hits(query.nearest(index, vector.tolist(), k, conditions), index.version, as_json)
