"""The options of every command that reads a catalogue, declared once."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fashiondna.option_groups import option_group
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


reads_catalogs = option_group("reading", _catalog_options)
