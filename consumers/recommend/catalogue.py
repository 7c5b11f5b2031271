"""The articles that a fit knows: the embedded ones, and those without photos that a file has described."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from pydantic import ValidationError

from consumers.recommend.articles import Article
from infra.errors import FashionDNAError
from infra.settings import Settings
from infra.stores.catalogue import read_articles, vectors_of
from infra.stores.objects import MissingObjectError, Objects
from infra.tables import TableOptions, column_key, json_rows, open_table
from infra.tables.json_texts import json_texts
from infra.tables.rows import LIST_SEPARATOR, text_of
from schemas.events import ArticleDetails, explain

KEY = "recommend/described.json"
ID_COLUMNS = ("articleid", "itemid", "productid", "sku", "id")
OWN_COLUMNS = {"styleid": "style_id", "price": "price"}
UNUSED_COLUMNS = ("title", "name", "description", "url", "images", "eans", "updatedat")


def _objects_in(path: Path) -> Iterator[tuple[int, Any]]:
    if path.suffix.lower() in json_rows.SUFFIXES:
        for line, text in json_texts(path, None):
            try:
                yield line, orjson.loads(text)
            except ValueError as error:
                raise FashionDNAError(f"{path}, line {line}: invalid JSON: {error}") from None
        return
    table = open_table(path, ID_COLUMNS, TableOptions())
    for row in table.rows:
        if row.problem:
            raise FashionDNAError(f"{path}, line {row.line}: {row.problem}")
        yield row.line, {name: text_of(cell) for name, cell in zip(table.header, row.cells, strict=True)}


def _details(fields: dict[str, Any]) -> ArticleDetails:
    """Any column that is not the id, the style or the price is an attribute."""
    names = {column_key(name): name for name, value in fields.items() if name and value not in (None, "")}
    id_key = next((key for key in ID_COLUMNS if key in names), "")
    own = {
        OWN_COLUMNS.get(key, "article_id"): fields[names.pop(key)]
        for key in (id_key, *OWN_COLUMNS)
        if key in names
    }
    attributes = {name: fields[name] for key, name in names.items() if key not in UNUSED_COLUMNS}
    if isinstance(attributes.get("attributes"), dict):
        attributes |= attributes.pop("attributes")
    split = {
        name: each.split(LIST_SEPARATOR) if isinstance(each, str) else each
        for name, each in attributes.items()
    }
    return ArticleDetails.model_validate({**own, "attributes": split})


def keep_described(settings: Settings, path: Path) -> None:
    """Replaces what an earlier file said. Later fits use it too."""
    described: dict[str, Any] = {}
    for line, fields in _objects_in(path):
        try:
            details = _details(fields if isinstance(fields, dict) else {})
        except ValidationError as error:
            raise FashionDNAError(f"{path}, line {line}: {explain(error)}") from None
        if details.article_id in described:
            raise FashionDNAError(
                f"{path}, line {line}: {details.article_id} again, where an article has one row"
            )
        described[details.article_id] = details.model_dump(include={"attributes", "style_id", "price"})
    if not described:
        raise FashionDNAError(f"{path} holds no articles")
    Objects(settings).put(KEY, orjson.dumps(described))


def read_catalogue(settings: Settings, version: str) -> dict[str, Article]:
    catalogue = {}
    with suppress(MissingObjectError):
        catalogue = {
            key: Article(key, **each) for key, each in orjson.loads(Objects(settings).get(KEY)).items()
        }
    columns = ["attributes", "style_id", "price", "revision"]
    table = read_articles(settings, version, ["embedding", *columns])
    rows = zip(
        vectors_of(table), *(table[name].to_pylist() for name in ["article_id", *columns]), strict=True
    )
    return catalogue | {
        key: Article(key, vector, dict(pairs or ()), *rest) for vector, key, pairs, *rest in rows
    }
