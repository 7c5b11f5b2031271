"""Removing customers from what the recommender keeps.

Only the clusters table names a customer. A fit holds weights for articles and attributes, and histories are
read from the feedback table.
"""

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import write_deltalake

from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table
from schemas.tables import CUSTOMER_CLUSTERS


def replace_clusters(settings: Settings, change: Callable[[pa.Table], pa.Table]) -> None:
    """Also deletes the table's earlier files, so that no older version of it can be read."""
    with lake_reachable(settings):
        table = open_table(settings, CUSTOMER_CLUSTERS)
        write_deltalake(
            table, change(pa.table(table.scan()).cast(CUSTOMER_CLUSTERS.schema)), mode="overwrite"
        )
        table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)


def forget(settings: Settings, customer_ids: Sequence[str]) -> None:
    # Neither a delete nor a merge: both would keep the ids in the table's log.
    gone = pc.field("customer_id").isin(pa.array(customer_ids, pa.string()))
    replace_clusters(settings, lambda rows: rows.filter(~gone))
