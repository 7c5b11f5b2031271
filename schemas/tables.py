"""The Delta tables."""

from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Table:
    name: str
    partition_by: list[str]
    schema: pa.Schema


TAGS = pa.list_(pa.struct([("name", pa.string()), ("value", pa.string()), ("confidence", pa.float64())]))

EMBEDDINGS = Table(
    "embeddings",
    ["model_version"],
    pa.schema(
        [
            ("article_id", pa.string()),
            ("model_version", pa.string()),
            ("embedding", pa.list_(pa.float32())),
            ("revision", pa.string()),
            ("title", pa.string()),
            ("style_id", pa.string()),
            ("source", pa.string()),
            ("eans", pa.list_(pa.string())),
            ("url", pa.string()),
            ("price", pa.float64()),
            ("attributes", pa.map_(pa.string(), pa.list_(pa.string()))),
            ("photos", pa.list_(pa.string())),
            ("tags", TAGS),
        ]
    ),
)

FEEDBACK = Table(
    "feedback",
    [],
    pa.schema(
        [
            ("event_id", pa.string()),
            ("article_id", pa.string()),
            ("occurred_at", pa.timestamp("us", "UTC")),
            ("kind", pa.string()),
            ("quantity", pa.int64()),
            ("customer_id", pa.string()),
            ("segment", pa.string()),
            ("fit", pa.string()),
            ("positive", pa.bool_()),
            ("aspect", pa.string()),
        ]
    ),
)
