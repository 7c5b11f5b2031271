"""The Delta tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from schemas.arrow import arrow_schema
from schemas.season import SeasonScore
from schemas.size import SizeScore


@dataclass(frozen=True)
class Table:
    name: str
    partition_by: list[str]
    schema: pa.Schema
    properties: Mapping[str, str] = field(default_factory=dict)  # beside those of every table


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
    {
        "delta.targetFileSize": str(16 * 1024 * 1024),
        # The log keeps each file's least and greatest values, and must not keep a customer's id.
        "delta.dataSkippingStatsColumns": "article_id,occurred_at,kind",
    },
)

SIZE_SCORES = Table("scores_size", [], arrow_schema(SizeScore))
SEASON_SCORES = Table("scores_season", [], arrow_schema(SeasonScore))

DESIGNS = Table(
    "designs",
    [],
    pa.schema(
        [
            ("run_id", pa.string()),
            ("created_at", pa.timestamp("us", "UTC")),
            ("night", pa.date32()),
            ("segment", pa.string()),
            ("season", pa.string()),
            ("proposal_id", pa.string()),
            ("rank", pa.int64()),
            ("category", pa.string()),
            ("parents", pa.list_(pa.string())),
            ("attributes", pa.map_(pa.string(), pa.list_(pa.string()))),
            ("reasons", pa.list_(pa.string())),
            ("mean", pa.float64()),
            ("low", pa.float64()),
            ("high", pa.float64()),
            ("novelty", pa.float64()),
            ("record", pa.string()),  # the whole Proposal, as JSON
        ]
    ),
)

# One row a customer. `segment` is such as `cluster-3`, and works wherever a feedback event's own segment does.
CUSTOMER_CLUSTERS = Table(
    "customer_clusters",
    [],
    pa.schema([("customer_id", pa.string()), ("segment", pa.string())]),
    {"delta.dataSkippingStatsColumns": "segment"},  # the log must not keep a customer's id
)
