"""Comparing two long lists of rows by their digests, a part at a time, so that memory does not grow with them."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

ROWS_AT_ONCE = 1_000_000

# A row as both sides list it. In the log, a null digest is a withdrawal.
STORED = pl.Schema({"key": pl.String, "digest": pl.UInt64})
LOGGED = pl.Schema([*STORED.items(), ("offset", pl.Int64)])


class Listing:
    """Rows in files."""

    def __init__(self, folder: Path, schema: pl.Schema, parts: Iterable[pl.DataFrame]) -> None:
        folder.mkdir()
        self._folder, self.rows = folder, 0
        schema.to_frame().write_parquet(folder / "empty.parquet")
        for number, part in enumerate(parts):
            part.write_parquet(folder / f"{number}.parquet", compression="lz4")
            self.rows += len(part)

    def share(self, number: int, shares: int) -> pl.LazyFrame:
        """A key is in the same share of every listing."""
        return pl.scan_parquet(list(self._folder.iterdir()), glob=False).filter(
            pl.col("key").hash() % shares == number
        )


def differences(logged: Listing, stored: Listing) -> pl.DataFrame:
    """Each `key` that differs, with its `problem` and the `offset` of its last record, if it has one."""
    shares = max(logged.rows, stored.rows) // ROWS_AT_ONCE + 1
    return pl.concat(_differences(logged.share(n, shares), stored.share(n, shares)) for n in range(shares))


def _differences(logged: pl.LazyFrame, stored: pl.LazyFrame) -> pl.DataFrame:
    wanted = logged.sort("offset").unique("key", keep="last").drop_nulls("digest")
    found = stored.group_by("key").agg(found=pl.col("digest").first(), copies=pl.len())
    problem = (
        pl.when(pl.col("digest").is_null()).then(pl.lit("extra"))
        .when(pl.col("copies").is_null()).then(pl.lit("missing"))
        .when(pl.col("copies") > 1).then(pl.lit("doubled"))
        .when(pl.col("digest") != pl.col("found")).then(pl.lit("wrong"))
    )  # fmt: skip
    both = wanted.join(found, "key", how="full", coalesce=True)
    return both.select("key", "offset", problem=problem).drop_nulls("problem").collect()
