"""What a layout has to say about its table."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar

from infra.catalog.columns import FieldReader, Header, Parser, Spellings
from infra.catalog.options import CatalogOptions
from infra.catalog.variants import Style
from infra.tables import Row
from infra.tables.rows import Cell
from infra.tables.values import to_flag


class Layout(ABC):
    source: ClassVar[str | None] = None
    signature: ClassVar[tuple[str, ...]] = ()
    """The columns that this export is known by."""
    spellings: ClassVar[Spellings]
    parsers: ClassVar[Mapping[str, Parser]] = {}
    """For the fields that this export writes in a way of its own."""
    key_name: ClassVar[str] = "id"

    def __init__(self, header: Header, options: CatalogOptions) -> None:
        self.fields = FieldReader(header, self.spellings, options, self.parsers)

    def key(self, row: Row) -> str:
        """Shared by the rows of a style. Empty where the row names none."""
        return self.fields.code("style_id", row) or self.fields.code("article_id", row)

    def claims(self, row: Row) -> Iterable[str]:
        """Other keys, whose rows belong to this row's style."""
        return ()

    @abstractmethod
    def style(self, key: str, rows: list[Row]) -> Style: ...

    def photo_folder(self, catalog_folder: Path) -> Path:
        return catalog_folder


def is_unpublished(cell: Cell) -> bool:
    """Beside true and false: -1 is a WooCommerce draft, and 2 is pending there and disabled in Magento."""
    return str(cell).strip("' ").removesuffix(".0") in ("-1", "2") or to_flag(cell) is False


def category_names(paths: Iterable[list[str]]) -> list[str]:
    """The last name of each path, leaving out the paths that only lead to another."""
    cleaned = [[name.strip() for name in path] for path in paths]
    leading = {tuple(path[:length]) for path in cleaned for length in range(len(path))}
    return [path[-1] for path in cleaned if tuple(path) not in leading and path[-1]]
