"""The lake's tables, each held at one Delta version for the whole of a run."""

from collections.abc import Mapping
from functools import cached_property

import pyarrow as pa
from deltalake import QueryBuilder
from deltalake.exceptions import DeltaError

from infra.errors import FashionDNAError, one_line
from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table
from pipeline.scoring.simulated import Provenance
from schemas import tables
from schemas.tables import CUSTOMER_CLUSTERS

TABLES = (tables.EMBEDDINGS, tables.FEEDBACK, CUSTOMER_CLUSTERS)


class Snapshot:
    def __init__(self, settings: Settings, pinned: Mapping[str, int]) -> None:
        """A table that `pinned` does not name is read as it is now."""
        if unknown := pinned.keys() - {table.name for table in TABLES}:
            raise FashionDNAError(
                f"a run reads {', '.join(each.name for each in TABLES)}, but not {min(unknown)}"
            )
        self._settings, self._queries = settings, QueryBuilder()
        with lake_reachable(settings):
            opened = {table.name: open_table(settings, table) for table in TABLES}
        for name, version in pinned.items():
            try:
                opened[name].load_as_version(version)
            except (DeltaError, OverflowError) as error:
                raise FashionDNAError(
                    f"the table {name} has no version {version}: {one_line(error)}"
                ) from None
        for name, table in opened.items():
            self._queries.register(name, table)
        self.versions = {name: table.version() for name, table in opened.items()}
        self._feedback = opened[tables.FEEDBACK.name]

    @cached_property
    def provenance(self) -> Provenance:
        with lake_reachable(self._settings):
            return Provenance.of(self._feedback)

    @property
    def feedback(self) -> str:
        """The rows that count, for a FROM clause."""
        counted = self.provenance.condition
        return f"(SELECT * FROM feedback WHERE {counted}) AS feedback" if counted else "feedback"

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
