"""Following the feedback table: events, and stock levels."""

import time
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable
from deltalake.fs import DeltaStorageHandler

from consumers.recommend.events import COLUMNS, Events, days_of
from consumers.recommend.popularity import Popularity, popularity
from infra.settings import Settings
from infra.stores.lake import lake_reachable, open_table
from pipeline.scoring.simulated import Provenance
from schemas import tables
from schemas.sample import SIMULATED

SCHEMA = pa.schema([tables.FEEDBACK.schema.field(name) for name in ("event_id", *COLUMNS)])
# A level dated later than this is a plan, and waits. Time zones account for up to that much.
DAYS_AHEAD = 14 / 24


@dataclass(frozen=True)
class Demand:
    events: Events = field(default_factory=Events)
    simulated: bool = False

    @cached_property
    def popularity(self) -> Popularity:
        return popularity(self.events)


class Stock:
    """The latest level of each article. Of two with one time, the later arrival holds."""

    def __init__(self) -> None:
        self.levels: dict[str, tuple[float, int]] = {}
        self._planned: list[tuple[float, str, int]] = []

    def take(self, feedback: pa.Table) -> None:
        rows = feedback.filter(pc.field("kind") == "stock")
        new = zip(
            days_of(rows).tolist(), rows["article_id"].to_pylist(), rows["quantity"].to_pylist(), strict=True
        )
        waiting, self._planned, today = [*self._planned, *new], [], time.time() / 86_400 + DAYS_AHEAD
        for day, article_id, level in waiting:
            if day > today:
                self._planned.append((day, article_id, level))
            elif day >= self.levels.get(article_id, (0, 0))[0]:
                self.levels[article_id] = day, level

    def is_out(self, article_id: str) -> bool:
        return not self.levels.get(article_id, (0, 1))[1]


class Feedback:
    """Reads just the files that were added. Where one has gone, as when a customer is forgotten, it starts over."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._table: DeltaTable | None = None
        self._files: set[str] = set()
        self._is_own_shop = False
        self.demand, self.stock = Demand(), Stock()

    def update(self) -> None:
        with lake_reachable(self._settings):
            table, self._table = self._table, None  # after a failure it is opened again
            version = table.version() if table else None
            table = table or open_table(self._settings, tables.FEEDBACK)
            table.update_incremental()
            if table.version() == version:
                self.stock.take(SCHEMA.empty_table())
            else:
                self._read(table)
            self._table = table

    def _read(self, table: DeltaTable) -> None:
        added = pa.table(table.get_add_actions())
        files = added.sort_by("modification_time")["path"].to_pylist() if len(added) else []
        # Whether the demo's events count depends on all the others, and a home that has only those is small.
        is_continued = self._files <= set(files) and self._is_own_shop
        read, demand, stock = (
            (self._files, self.demand, self.stock) if is_continued else (set(), Demand(), Stock())
        )
        rows = _rows_of(table, [name for name in files if name not in read])
        if is_own_shop := is_continued or Provenance.of(table).has_real:
            rows = rows.filter(pc.invert(pc.starts_with(rows["event_id"].fill_null(""), SIMULATED)))
        stock.take(rows)
        if (events := demand.events.extended(rows)) is not demand.events:
            demand = Demand(events, simulated=not is_own_shop)
            _ = demand.popularity.expected, demand.popularity.best_first  # here, so that no request has to
        self._files, self._is_own_shop, self.demand, self.stock = set(files), is_own_shop, demand, stock


def _rows_of(table: DeltaTable, files: list[str]) -> pa.Table:
    folder, parts = DeltaStorageHandler(table.table_uri), [SCHEMA.empty_table()]
    for name in files:
        with folder.open_input_file(name) as file:
            rows = pq.ParquetFile(pa.BufferReader(file.read())).read(SCHEMA.names, use_threads=False)
        parts.append(rows.select(SCHEMA.names).cast(SCHEMA))
    return pa.concat_tables(parts)
