"""Looking for articles."""

import re
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from fashiondna.terminal import AsJson, load, pairs, plain, print_json, print_table, progress, say
from infra.errors import FashionDNAError
from infra.photo_files import is_local
from schemas import limits

CLIP_NAME = re.compile(r"\.(mp4|m4v|mov|3gp|webm|mkv|avi|mpe?g|m2?ts|ts|flv|mxf)$", re.IGNORECASE)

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
        list[str],
        typer.Argument(
            metavar="PHOTO...",
            help="A photo, several photos of one garment (files or URLs), or a video file.",
        ),
    ],
    k: Count = 12,
    where: Where = None,
    box: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="Search for this part of the upright photo, in pixels."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the articles that look most like a photo, and like each garment in a photo or a clip."""
    from contextlib import closing

    from fashiondna.client import call
    from pipeline.originals import Originals

    parameters = search_parameters(k, where)
    if any(is_local(each) and CLIP_NAME.search(each) for each in photos):
        if len(photos) > 1 or box:
            raise FashionDNAError("a clip is searched alone, with no other file and no --box")
        _show_garments(_search_clip(Path(photos[0]), parameters), as_json)
        return
    with closing(Originals(load())) as originals:
        read = originals.read_each(photos, lambda each: [each])
        # Each distinct photo once, as in the stream.
        files = {_photo(data): address for address, data in read}
    uploads = [(plain(address), data) for data, address in files.items()]
    if len(uploads) == 1 and not box:
        _show_garments(call("POST", "street", params=parameters, files={"photos": uploads[0]}), as_json)
    else:
        form = {"files": [("photos", each) for each in uploads], "data": {"box": box} if box else None}
        show_hits(call("POST", "search", params=parameters, **form), as_json)


def _photo(read: list[bytes] | Exception) -> bytes:
    if isinstance(read, Exception):
        raise read
    return read[0]


def _search_clip(path: Path, parameters: dict[str, Any]) -> dict[str, Any]:
    from fashiondna.client import call

    if not path.is_file():
        raise FashionDNAError(f"clip {path}: file not found")
    if path.stat().st_size > limits.UPLOAD_BYTES:
        raise FashionDNAError(f"clip {path}: over the limit of {limits.UPLOAD_BYTES // 2**20} MiB")
    with path.open("rb") as file:
        clip: dict[str, Any] = call(
            "POST", "videos", params=parameters | {"wait": False}, files={"clip": (plain(path.name), file)}
        )
    with progress("searching, in seconds of the clip", lambda: round(clip["seconds"] or 0)) as update:
        while clip["state"] == "searching":
            time.sleep(0.3)
            clip = call("GET", f"videos/{clip['clip_id']}")
            update(round(clip["seconds_read"]))
    if clip["state"] == "failed":
        raise FashionDNAError(clip["notice"])
    return clip


def _show_garments(found: dict[str, Any], as_json: bool) -> None:
    if found["notice"]:
        say(found["notice"])
    if as_json or "clip_id" not in found:
        show_hits(found, as_json)
    elif not found["garments"]:
        say("No garment was found.")
    for garment in () if as_json else found["garments"]:
        times = [f"{each['start_code']} to {each['end_code']}" for each in garment.get("times", ())]
        place = ", ".join(times) or f"box {','.join(f'{each:.0f}' for each in garment['box'])}"
        sureness = f" ({garment['score']:.2f})" if garment["label"] else ""
        print(f"\n{plain(garment['label'] or 'whole frame')}{sureness}, {place}")
        show_hits(garment, as_json=False)
