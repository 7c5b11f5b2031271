"""Size advice."""

from fastapi import APIRouter, Response

from consumers.size import report
from fashiondna.web.parameters import csv_download
from fashiondna.web.scores import require_fit, stored_score
from fashiondna.web.shop import ShopNow
from schemas import tables
from schemas.size import SizeScore

router = APIRouter(prefix="/size", tags=["size"])


@router.get("/articles/{article_id:path}")
def size_score(shop: ShopNow, article_id: str) -> SizeScore:
    """The shares of an article's buyers who will say "too small" and "too large", its flag, and why."""
    return SizeScore(**stored_score(shop, "size", tables.SIZE_SCORES, article_id))


@router.get("/flags")
def size_flags(shop: ShopNow) -> list[SizeScore]:
    """The raised flags, those that cost the most returns first."""
    require_fit(shop, "size")
    return [SizeScore(**row) for row in report.raised_flags(shop.settings, shop.version)]


@router.get("/flags.csv", response_class=Response)
def size_flags_csv(shop: ShopNow) -> Response:
    """The same as `fashiondna size export`."""
    require_fit(shop, "size")
    return csv_download("size-flags", report.EXPORTED, report.sheet(shop.settings, shop.version))
