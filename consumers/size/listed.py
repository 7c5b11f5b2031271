"""The categories of articles that have feedback but no photos, and so cannot be onboarded."""

from pathlib import Path

import orjson

from infra.attributes import CATEGORY
from infra.errors import FashionDNAError
from infra.settings import Settings
from infra.stores.objects import MissingObjectError, Objects
from infra.tables import TableOptions, column_key, open_table
from infra.tables.rows import text_of
from infra.tables.values import to_code

KEY = "size/categories.json"
ID = ("article_id", "item_id", "product_id", "sku", "id")


def read_categories(path: Path, options: TableOptions) -> tuple[dict[str, str], list[str]]:
    """Each article's category, and what is wrong with the rows that were left out."""
    table = open_table(path, set(map(column_key, ID + CATEGORY)), options)
    header = list(map(column_key, table.header))
    columns = []
    for names in (ID, CATEGORY):
        if not (found := [header.index(key) for key in map(column_key, names) if key in header]):
            raise FashionDNAError(f"{path} has no column {names[0]}, only {', '.join(table.header)[:400]}")
        columns.append(found[0])
    categories, problems = {}, []
    for row in table.rows:
        if row.problem:
            problems.append(f"line {row.line}: {row.problem}")
            continue
        code, category = (row.cells[column] for column in columns)
        try:
            if (article_id := to_code(code)) and text_of(category):  # the id as feedback's is read
                categories[article_id] = text_of(category)
        except ValueError as error:
            problems.append(f"line {row.line}: {str(code)[:100]!r} {error}")
    return categories, problems


def save_categories(settings: Settings, categories: dict[str, str]) -> None:
    Objects(settings).put(KEY, orjson.dumps(categories))


def saved_categories(settings: Settings) -> dict[str, str]:
    try:
        return dict(orjson.loads(Objects(settings).get(KEY)))
    except MissingObjectError:
        return {}
