"""Catalogues that are events already: JSON Lines, or a JSON array."""

from collections.abc import Iterator
from pathlib import Path

from infra.catalog.addresses import PhotoBase
from infra.catalog.entries import BadRow, Entry
from infra.catalog.options import CatalogOptions
from infra.tables.json_texts import json_texts
from infra.tables.text import ENCODING_ADVICE
from schemas import limits
from schemas.events import InvalidEventError, parse_event

_EXCERPT = 1000


def read_json(path: Path, options: CatalogOptions) -> Iterator[Entry]:
    photos = PhotoBase(options.images or path.parent)
    for line, text in json_texts(path, options.encoding):
        if len(text) > limits.EVENT_BYTES:
            reason = f"the event is over the limit of {limits.EVENT_BYTES} bytes"
            yield BadRow(line, reason, None, _readable(text[:_EXCERPT]))
            continue
        try:
            event = parse_event(text.encode())
        except UnicodeEncodeError:
            reason = f"the line is not {options.encoding or 'UTF-8'} text; {ENCODING_ADVICE}"
            yield BadRow(line, reason, None, _readable(text))
        except InvalidEventError as error:
            yield BadRow(line, str(error), error.article_id, text)
        else:
            event.images = [photos.resolve(address) for address in event.images]
            event.source = event.source or options.source
            yield event


def _readable(text: str) -> str:
    return text.encode(errors="replace").decode()
