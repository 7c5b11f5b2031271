"""The options of every command that reads a catalogue, declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fashiondna.terminal import pairs

if TYPE_CHECKING:
    from infra.catalog import CatalogOptions

DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read 01/02/2024.")]
DecimalMark = Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark, for 1.234.")]
Encoding = Annotated[str | None, typer.Option(help="The text encoding, where it is not UTF-8.")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet.")]


def _catalog_options(
    *,
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=COLUMN", help="Map a table's column.")
    ] = None,
    images: Annotated[
        str | None, typer.Option(help="The folder or base URL of relative photo paths.")
    ] = None,
    source: Annotated[str | None, typer.Option(help="The source of articles that name none.")] = None,
    date_order: DateOrder = None,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> "CatalogOptions":
    from infra.catalog import CatalogOptions

    columns: dict[str, str] = {}
    for field, names in pairs(column, "--column"):  # a field that is given twice has both columns
        columns[field] = f"{columns[field]},{names}" if field in columns else names
    return CatalogOptions(
        columns=columns,
        images=images,
        source=source,
        date_order=date_order,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )


def reads_catalogs(command: Callable[..., None]) -> Callable[..., None]:
    """Shows the options above in place of the command's `reading` parameter, which then receives them."""
    shared = inspect.signature(_catalog_options).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "reading"]

    @wraps(command)
    def with_options(**given: Any) -> None:
        reading = _catalog_options(**{name: given.pop(name) for name in shared})
        command(reading=reading, **given)

    parameters = [*own, *shared.values()]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options
