import polars as pl

from consumers.verify import ledger
from consumers.verify.ledger import LOGGED, STORED, Listing


def test_comparing_in_shares_finds_each_kind_of_difference_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "ROWS_AT_ONCE", 10)
    same = [(f"same{n}", n) for n in range(50)]
    log = [
        *same,
        ("stale", 1),
        ("gone", 1),
        ("twice", 1),
        ("lost", 1),
        ("stale", 2),
        ("gone", None),
        ("never", None),
    ]
    store = [*same, ("stale", 1), ("gone", 1), ("twice", 1), ("twice", 1), ("foreign", 1)]
    logged = pl.DataFrame([(*row, offset) for offset, row in enumerate(log)], LOGGED, orient="row")
    found = ledger.differences(
        Listing(tmp_path / "log", LOGGED, logged.iter_slices(2)),
        Listing(tmp_path / "store", STORED, [pl.DataFrame(store, STORED, orient="row")]),
    )
    assert dict(found.select("key", "problem").iter_rows()) == {
        "stale": "wrong",
        "gone": "extra",
        "foreign": "extra",
        "twice": "doubled",
        "lost": "missing",
    }
