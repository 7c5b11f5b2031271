"""The lake's tables, each held at one Delta version for the whole of a run."""

from collections.abc import Mapping

import pyarrow as pa
from deltalake import QueryBuilder
from deltalake.exceptions import DeltaError

from infra.errors import FashionDNAError, one_line
from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table
from schemas import tables
from schemas.recommend import CUSTOMER_CLUSTERS
from schemas.sample import SIMULATED

TABLES = (tables.EMBEDDINGS, tables.FEEDBACK, CUSTOMER_CLUSTERS)


class Snapshot:
    def __init__(self, settings: Settings, pinned: Mapping[str, int]) -> None:
        """A table that `pinned` does not name is read as it is now."""
        if unknown := pinned.keys() - {table.name for table in TABLES}:
            raise FashionDNAError(
                f"a run reads {', '.join(each.name for each in TABLES)}, but not {min(unknown)}"
            )
        self._settings, self._queries = settings, QueryBuilder()
        self.versions: dict[str, int] = {}
        for table in TABLES:
            with lake_reachable(settings):
                opened = open_table(settings, table)
            if table.name in pinned:
                try:
                    opened.load_as_version(pinned[table.name])
                except (DeltaError, OverflowError) as error:
                    raise FashionDNAError(
                        f"the table {table.name} has no version {pinned[table.name]}: {one_line(error)}"
                    ) from None
            self._queries.register(table.name, opened)
            self.versions[table.name] = opened.version()
        # The demo's events count only while there are no others.
        made_up = f"event_id LIKE '{SIMULATED}%'"
        self.feedback = "feedback"
        self.is_simulated = bool(len(self.query(f"SELECT 1 FROM feedback WHERE {made_up} LIMIT 1")))
        if self.is_simulated and len(self.query(f"SELECT 1 FROM feedback WHERE NOT {made_up} LIMIT 1")):
            self.feedback, self.is_simulated = (
                f"(SELECT * FROM feedback WHERE NOT {made_up}) AS feedback",
                False,
            )

    def query(self, sql: str) -> pa.Table:
        """The engine streams through the files, so only the result has to fit in memory."""
        with lake_reachable(self._settings):
            return pa.table(self._queries.execute(sql))

    def segments(self) -> list[str]:
        """The feedback's own, largest first."""
        named = f"{self.feedback} WHERE segment IS NOT NULL AND kind <> 'stock'"
        return list(
            self.query(f"SELECT segment FROM {named} GROUP BY 1 ORDER BY COUNT(*) DESC, 1")[0].to_pylist()
        )

    def clusters(self) -> list[str]:
        named = "customer_clusters WHERE segment IS NOT NULL"
        return list(self.query(f"SELECT DISTINCT segment FROM {named} ORDER BY 1")[0].to_pylist())
