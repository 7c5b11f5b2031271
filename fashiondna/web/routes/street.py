"""Street-to-shop: candidates for each garment in a photo."""

from base64 import b64encode
from functools import partial
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, File, Query, UploadFile
from pydantic import Field

from consumers.search.street import Spotted, search_street
from fashiondna.web.parameters import Count, Where
from fashiondna.web.routes.search import Hits
from fashiondna.web.shop import Shop, ShopNow
from pipeline.detector import stored
from pipeline.detector.photo import with_rendition

if TYPE_CHECKING:
    from pipeline.detector.running import Detector

router = APIRouter(tags=["search"])

PREVIEW_SIDE = 1024


class StreetHits(Hits):
    width: int
    height: int
    garments: list[Spotted]
    notice: str | None = Field(description="Set while there is no detector, and says how to get one.")
    preview: str | None = Field(description="The upright photo as a data URL, where it was asked for.")


def current_detector(shop: Shop) -> "Detector | None":
    from pipeline.detector.running import Detector  # OpenVINO is slow to import, and few routes need it

    return shop.stored(stored.KEY, Detector.load)


@router.post("/street")
def street(
    shop: ShopNow,
    photos: Annotated[list[UploadFile], File(max_length=1, description="One photo.")],
    conditions: Where,
    k: Count = 12,
    preview: Annotated[bool, Query(description="For browsers, which cannot show every format.")] = False,
) -> StreetHits:
    """Detect the garments in a photo, and find `k` candidates for each. `hits` are the best of them all."""
    decoded, whole = shop.decode(photos[0], with_rendition)
    detector, nearest = current_detector(shop), partial(shop.space.nearest, k=k, conditions=conditions)
    hits, garments = search_street(whole, decoded, detector, shop.embed, nearest)
    width, height = decoded.size
    shown = preview and b64encode(decoded.crop((0, 0, width, height), PREVIEW_SIDE)).decode()
    return StreetHits(
        model_version=shop.version,
        hits=hits,
        width=width,
        height=height,
        garments=garments,
        notice=None if detector else f"The whole photo was searched, since {stored.ADVICE}.",
        preview=f"data:image/jpeg;base64,{shown}" if shown else None,
    )
