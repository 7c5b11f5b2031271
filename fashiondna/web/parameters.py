"""Parameters and responses that several routes share."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from fastapi import Depends, Query, Response

from consumers.search.space import Conditions
from fashiondna.terminal import pairs
from infra.spreadsheet import to_csv
from schemas import limits

Count = Annotated[int, Query(ge=1, le=limits.HITS, description="How many to return.")]
Offset = Annotated[int, Query(ge=0, le=limits.SKIPPED_HITS, description="How many to skip, for paging.")]

_WHERE = "NAME=VALUE for an attribute, `source` or `style_id`. One name twice means either value."


async def _conditions(
    where: Annotated[list[str] | None, Query(description=_WHERE, max_length=limits.CONDITIONS)] = None,
) -> Conditions:
    return pairs(where, "where")


Where = Annotated[Conditions, Depends(_conditions)]


def csv_download(name: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Response:
    """`name` is ours, never a user's."""
    disposition = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(to_csv(headings, rows), media_type="text/csv", headers=disposition)
