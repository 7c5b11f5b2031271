"""Removing customers from what the recommender keeps.

Only the clusters table names a customer. A fit holds weights for articles and attributes, and histories are
read from the feedback table.
"""

from collections.abc import Sequence

import pyarrow as pa
from deltalake import DeltaTable

from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table
from schemas.recommend import CUSTOMER_CLUSTERS


def erase_earlier_versions(table: DeltaTable) -> None:
    table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)


def forget(settings: Settings, customer_ids: Sequence[str]) -> None:
    # Not `delete`, whose predicate would keep the ids in the table's log.
    gone = pa.table({"customer_id": pa.array(set(customer_ids), pa.string())})
    with lake_reachable(settings):
        table = open_table(settings, CUSTOMER_CLUSTERS)
        table.merge(gone, "old.customer_id = gone.customer_id", "gone", "old").when_matched_delete().execute()
        erase_earlier_versions(table)
