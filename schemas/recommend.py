"""What the recommender writes to the lake."""

import pyarrow as pa

from schemas.tables import Table

# One row a customer. `segment` is such as `cluster-3`, and works wherever a feedback event's own segment does.
CUSTOMER_CLUSTERS = Table(
    "customer_clusters",
    [],
    pa.schema([("customer_id", pa.string()), ("segment", pa.string())]),
    {"delta.dataSkippingStatsColumns": "segment"},  # the log must not keep a customer's id
)
