"""The scorers' records, as they have reached the lake."""

from typing import Any

from fashiondna.web.shop import Shop
from infra.errors import NotFoundError
from infra.stores.lake import of_version, read_table, sql_text
from pipeline.promotion.fitted import Fitted
from pipeline.scoring.fits import not_fitted
from schemas.tables import Table


def require_fit(shop: Shop, name: str) -> None:
    if Fitted(shop.settings, name).stamp(shop.version) is None:
        raise not_fitted(name)


def stored_score(shop: Shop, name: str, table: Table, article_id: str) -> dict[str, Any]:
    require_fit(shop, name)
    predicate = f"article_id = {sql_text(article_id)} AND {of_version(shop.version)}"
    rows: list[dict[str, Any]] = read_table(shop.settings, table, predicate=predicate).to_pylist()
    if not rows:
        raise NotFoundError(f"{article_id} has no {name} score yet")
    return rows[0]
