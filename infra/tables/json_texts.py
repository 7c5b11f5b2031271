"""JSON Lines, or a JSON array, value by value."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from infra.errors import FashionDNAError
from infra.tables.text import ENCODING_ADVICE, open_text, read_lines
from schemas import limits

_ARRAY_OR_INDENTED = re.compile(r"\ufeff?\s*(\[\s*[{\]]|\{ *\n\s*\")")
_BETWEEN_VALUES = re.compile(r"[\s,\]]*")
_KEEP_BYTES = "surrogateescape"


def json_texts(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    """Each value's line and text. Undecodable bytes are kept as surrogates, to spoil one value and no other."""
    with open_text(path, encoding, _KEEP_BYTES) as file:
        start = file.read(4096)
        if "\0" in start[:4]:
            raise FashionDNAError(f"{path}, line 1: not {file.encoding} text; {ENCODING_ADVICE}")
        if _ARRAY_OR_INDENTED.match(start):
            yield from _items(path, start, file)
            return
    for number, line in enumerate(read_lines(path, encoding, _KEEP_BYTES), 1):
        if not line.isspace() and line:
            yield number, line.rstrip("\n")


def _items(path: Path, start: str, file: TextIO) -> Iterator[tuple[int, str]]:
    """Each value's first line and text, holding little more than one of them in memory."""
    decoder = json.JSONDecoder(parse_int=str, strict=False)
    text = start.removeprefix("\ufeff")
    is_array = text.lstrip().startswith("[")
    position = text.index("[") + 1 if is_array else 0
    line = text.count("\n", 0, position) + 1
    while True:
        if len(text) - position < limits.ROW_CHARACTERS and (more := file.read(limits.ROW_CHARACTERS)):
            text, position = text[position:] + more, 0
        gap = match[0] if (match := _BETWEEN_VALUES.match(text, position)) else ""
        line, position = line + gap.count("\n"), position + len(gap)
        if position == len(text):
            if is_array and "]" not in gap:
                raise FashionDNAError(f"{path}, line {line}: the file is cut short, with no closing ]")
            return
        try:
            end = decoder.raw_decode(text, position)[1]
        except json.JSONDecodeError as error:
            line += text.count("\n", position, error.pos)
            raise FashionDNAError(f"{path}, line {line}: invalid JSON: {error.msg}") from None
        except RecursionError:
            raise FashionDNAError(f"{path}, line {line}: the JSON is nested too deeply") from None
        yield line, text[position:end]
        line, position = line + text.count("\n", position, end), end
