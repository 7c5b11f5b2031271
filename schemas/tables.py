"""The Delta tables."""

import pyarrow as pa

EMBEDDINGS = pa.schema(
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
    ]
)
