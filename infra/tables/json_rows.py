"""JSON objects as a table's rows."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import orjson

from infra.errors import FashionDNAError
from infra.tables.json_texts import json_texts
from infra.tables.rows import Cell, Row, Table, column_key
from infra.tables.text import ENCODING_ADVICE
from infra.tables.typed import cell_of

SUFFIXES = (".jsonl", ".ndjson", ".json")
# Unknown names are kept only to be shown, and each line may bring new ones.
UNKNOWN_COLUMNS = 30


def read_json_table(path: Path, known: Collection[str], encoding: str | None) -> Table:
    """Objects leave fields out, so a first pass over the file finds the columns. Only `known` ones are read."""
    names: dict[str, str] = {}
    last: Any = None
    empty = True
    for _, text in json_texts(path, encoding):
        empty = False
        if isinstance(fields := _object(text), dict) and fields.keys() != last:
            last = fields.keys()
            for name in fields:
                if column_key(name) in known or len(names) < UNKNOWN_COLUMNS:
                    names.setdefault(column_key(name), name)
    if not names:
        raise FashionDNAError(f"{path} is empty" if empty else f"{path} has no line that is a JSON object")
    positions = {key: at for at, key in enumerate(names) if key in known}
    return Table(list(names.values()), _rows(path, encoding, positions, len(names)))


def _object(text: str) -> dict[str, Any] | str:
    """Or why it is none."""
    try:
        fields = orjson.loads(text.encode())
    except UnicodeEncodeError:
        return f"the line is in another encoding; {ENCODING_ADVICE}"
    except ValueError as error:
        return f"invalid JSON: {error}"
    return fields if isinstance(fields, dict) else "the line is not a JSON object"


def _rows(path: Path, encoding: str | None, positions: dict[str, int], width: int) -> Iterator[Row]:
    for line, text in json_texts(path, encoding):
        fields = _object(text)
        if isinstance(fields, str):
            yield Row(line, [text.encode(errors="replace").decode()], fields)
            continue
        cells: list[Cell] = [""] * width
        problem = None
        for name, value in fields.items():
            if (at := positions.get(column_key(name))) is None:
                continue
            if type(value) is str:
                cells[at] = value
            elif isinstance(value, dict | list):
                problem = f"{name}: is a list or an object, not one value"
            else:
                cells[at] = cell_of(value)
        yield Row(line, cells, problem)
