from datetime import date

import polars as pl
import pytest
from deltalake import write_deltalake

from consumers.size.fit import refit
from consumers.size.listed import read_categories
from consumers.size.model import SizeModel
from infra.errors import FashionDNAError
from infra.stores.lake import open_table
from infra.tables import TableOptions
from pipeline.scoring.simulated import has_real_feedback
from producers.sample_shop.feedback import simulate_feedback
from schemas import tables


def append(settings, events):
    rows = events.select(tables.FEEDBACK.schema.names).to_arrow().cast(tables.FEEDBACK.schema)
    write_deltalake(open_table(settings, tables.FEEDBACK), rows, mode="append")


def test_the_demos_history_stops_counting_once_there_is_real_feedback(settings, drawn_shop, tmp_path):
    with pytest.raises(FashionDNAError, match="`fit` column"):
        refit(settings, "starter")
    catalog = tmp_path / "catalog.jsonl"
    catalog.write_text("".join(drawn_shop.read_text().splitlines(keepends=True)[:8]))
    history = pl.read_csv(simulate_feedback(catalog, date(2026, 1, 1)), try_parse_dates=True)
    history = history.with_columns(pl.col("quantity").fill_null(1))
    append(settings, history)
    summary = SizeModel.of(refit(settings, "starter")).summary
    assert (summary.articles, summary.buyers) == (7, (history["kind"] == "send").sum())
    assert not has_real_feedback(settings)

    append(
        settings,
        history.drop_nulls("fit").head(3).with_columns(event_id=pl.lit("1"), article_id=pl.lit("own")),
    )
    summary = SizeModel.of(refit(settings, "starter")).summary
    assert (summary.articles, summary.buyers) == (1, 3)


def test_listed_categories_go_by_the_ids_that_feedback_has(tmp_path):
    (path := tmp_path / "c.csv").write_text("SKU;Type\n'007;Größe\n4.00638E+12;Coat\n008;\n", "cp1252")
    categories, (problem,) = read_categories(path, TableOptions(encoding="cp1252"))
    assert (categories, problem[:7]) == ({"007": "Größe"}, "line 3:")
