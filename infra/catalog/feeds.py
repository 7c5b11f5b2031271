"""Google Merchant's XML feeds, RSS and Atom, as a table."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from infra.errors import FashionDNAError
from infra.tables import Row, Table, column_key
from infra.tables.rows import LIST_SEPARATOR
from infra.tables.text import ENCODING_ADVICE
from schemas import limits

COLUMNS = (
    *("id", "item_group_id", "title", "link", "price", "image_link", "additional_image_link", "gtin"),
    *("brand", "product_type", "google_product_category"),
    *("color", "size", "pattern", "material", "gender", "age_group"),
)
_REPEATABLE = set(map(column_key, ("additional_image_link", "gtin", "product_type")))
_CHUNK_BYTES = 1 << 16


def read_feed(path: Path, extra_columns: Mapping[str, str], encoding: str | None) -> Table:
    named = (name for names in extra_columns.values() for name in names.split(","))
    extra = [name for name in named if column_key(name) not in map(column_key, COLUMNS)]
    header = [*COLUMNS, *extra]
    return Table(header, _rows(path, header, encoding))


@lru_cache(1024)
def _element(tag: str) -> str:
    return column_key(tag.rpartition(":")[2])


def _rows(path: Path, header: list[str], encoding: str | None) -> Iterator[Row]:
    items = _Items(path, header, encoding)
    with path.open("rb") as file:
        try:
            while chunk := file.read(_CHUNK_BYTES):
                yield from items.feed(chunk, file.tell())
            yield from items.feed(b"", file.tell())
        except expat.ExpatError as error:
            advice = ""
            if error.code == expat.errors.codes[expat.errors.XML_ERROR_INVALID_TOKEN]:
                advice = f"; write & as &amp; and < as &lt;, or {ENCODING_ADVICE}"
            cause = expat.ErrorString(error.code)
            raise FashionDNAError(
                f"{path}, line {error.lineno}, column {error.offset + 1}: invalid XML: {cause}{advice}"
            ) from None
        except (ValueError, LookupError) as error:
            raise FashionDNAError(f"{path}: {error}; save it as UTF-8") from None


class _Items:
    """Collects the children of each <item> or <entry>. Uses expat itself, which knows line numbers."""

    def __init__(self, path: Path, header: list[str], encoding: str | None) -> None:
        self._path = path
        self._elements = [_element(name) for name in header]
        self._parser = expat.ParserCreate(encoding)
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.EntityDeclHandler = lambda *_: self._refuse(
            "XML entities are not expanded; remove the DTD"
        )
        self._depth = self._item_depth = self._item_line = self._item_byte = 0
        self._text: list[str] = []
        self._parser.CharacterDataHandler = self._text.append
        self._values: dict[str, str] = {}
        self._rows: list[Row] = []

    def feed(self, chunk: bytes, end_byte: int) -> list[Row]:
        self._parser.Parse(chunk, not chunk)
        if end_byte - self._item_byte > limits.ROW_CHARACTERS:
            self._refuse(f"an item is over the limit of {limits.ROW_CHARACTERS} bytes")
        rows, self._rows = self._rows, []
        return rows

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.XML_DEPTH:
            self._refuse(f"the XML is nested deeper than the limit of {limits.XML_DEPTH}")
        if not self._item_depth:
            if tag.rpartition(":")[2] in ("item", "entry"):
                self._item_depth, self._values = self._depth, {}
                self._item_line, self._item_byte = (
                    self._parser.CurrentLineNumber,
                    self._parser.CurrentByteIndex,
                )
        elif self._depth == self._item_depth + 1:
            self._text.clear()
            if "href" in attributes and attributes.get("rel", "alternate") == "alternate":
                self._text.append(attributes["href"])

    def _end(self, tag: str) -> None:
        if self._depth == self._item_depth:
            self._rows.append(Row(self._item_line, [self._values.get(name, "") for name in self._elements]))
            self._item_depth = 0
        elif (
            self._depth == self._item_depth + 1 and self._item_depth and (text := "".join(self._text).strip())
        ):
            name = _element(tag)
            if name not in self._values:
                self._values[name] = text
            elif name in _REPEATABLE:
                self._values[name] += LIST_SEPARATOR + text
            elif ":" in tag:  # Google's own <g:id> outranks Atom's <id>.
                self._values[name] = text
        self._depth -= 1

    def _refuse(self, cause: str) -> NoReturn:
        raise FashionDNAError(f"{self._path}, line {self._parser.CurrentLineNumber}: {cause}")
