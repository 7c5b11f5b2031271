"""Removing customers from what the recommender keeps.

Only the clusters table names a customer. A fit holds weights for articles and attributes, and histories are
read from the feedback table.
"""

from collections.abc import Sequence

from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table, sql_text
from schemas.recommend import CUSTOMER_CLUSTERS


def forget(settings: Settings, customer_ids: Sequence[str]) -> None:
    """Also removes the table's earlier files, so that no older version of it can be read."""
    with lake_reachable(settings):
        table = open_table(settings, CUSTOMER_CLUSTERS)
        if customer_ids:
            table.delete(f"customer_id IN ({', '.join(map(sql_text, customer_ids))})")
        table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)
