"""A record's fields as a table's columns."""

from datetime import date, datetime
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pyarrow as pa
from pydantic import BaseModel

_SCALARS = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    date: pa.date32(),
    datetime: pa.timestamp("us", "UTC"),
}


def arrow_schema(record: type[BaseModel]) -> pa.Schema:
    return pa.schema([(name, _arrow_type(field.annotation)) for name, field in record.model_fields.items()])


def _arrow_type(annotation: Any) -> pa.DataType:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        return _arrow_type(next(part for part in parts if part is not NoneType))
    if origin is Literal:
        return _SCALARS[type(parts[0])]
    if origin in (list, tuple):
        return pa.list_(_arrow_type(parts[0]))
    if origin is dict:
        return pa.map_(*map(_arrow_type, parts))
    return _SCALARS[annotation] if annotation in _SCALARS else pa.struct(arrow_schema(annotation))
