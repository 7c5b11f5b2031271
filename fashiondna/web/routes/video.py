"""In-stream shopping: searching a clip, judging its candidates, and exporting the links."""

import hashlib
import shutil
import threading
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path as FilePath
from tempfile import NamedTemporaryFile
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Body, File, HTTPException, Path, Query, Response, UploadFile
from pydantic import BaseModel, Field

from consumers.search import video_review as review
from consumers.search.space import Card, Conditions, Hit, unknown
from consumers.search.street import best_of
from consumers.search.video import ClipGarment, search_clip
from consumers.search.video_reader import ClipError, ClipReader
from consumers.search.video_review import Clip, Clips, Verdict
from fashiondna.web.parameters import Count, Offset, Where, csv_download
from fashiondna.web.routes.street import current_detector
from fashiondna.web.shop import Shop, ShopNow
from infra.errors import FashionDNAError, NotFoundError, one_line
from pipeline.detector.stored import ADVICE
from schemas import limits

router = APIRouter(prefix="/videos", tags=["video"])

AT_ONCE = 2
MOST_CANDIDATES = 100
ClipId = Annotated[str, Path(pattern=r"^[0-9a-f]{24}$")]

_places = threading.BoundedSemaphore(AT_ONCE)


class Judged(BaseModel):
    garment: int
    verdict: str
    article: Card


class SearchedClip(Clip):
    hits: list[Hit] = Field([], description="The best candidates of all the garments.")
    garments: list[ClipGarment] = Field([], description="In order of first appearance.")
    verdicts: list[Judged] = Field([], description="What experts have accepted and rejected.")


@router.post("")
def search_video(
    shop: ShopNow,
    clip: Annotated[UploadFile, File()],
    conditions: Where,
    later: BackgroundTasks,
    response: Response,
    k: Annotated[int, Query(ge=1, le=MOST_CANDIDATES, description="Candidates for each garment.")] = 12,
    wait: Annotated[bool, Query(description="If false, answers 202 at once: then read the clip.")] = True,
) -> SearchedClip:
    """Find the garments in a clip, each with its time codes and candidates."""
    if not _places.acquire(blocking=False):
        raise HTTPException(429, f"{AT_ONCE} clips are being searched already: try again when one is done")
    with ExitStack() as held:
        held.callback(_places.release)
        record, reader = _begin(shop, clip, held)
        finish = partial(_search, shop, record, reader, k, conditions, held.pop_all())
    if not wait:
        later.add_task(finish)
        response.status_code = 202
        return SearchedClip(**vars(record))
    if error := finish():
        raise error
    return read_video(shop, record.clip_id)


def _begin(shop: Shop, upload: UploadFile, held: ExitStack) -> tuple[Clip, ClipReader]:
    name = (upload.filename or "the clip").replace("\\", "/").rpartition("/")[2][:200]
    # Deleted as soon as the reader has it open, so that a service that dies in a search leaves no file behind.
    with NamedTemporaryFile() as copy:
        shutil.copyfileobj(upload.file, copy)
        copy.seek(0)
        try:
            reader = held.enter_context(closing(ClipReader(FilePath(copy.name))))
        except ClipError as error:
            raise ClipError(f"{name}: {error}") from None
        digest = hashlib.file_digest(copy, "sha256")
    # Another detector or model finds other garments, to which earlier verdicts do not apply.
    detector = current_detector(shop)
    digest.update(f"{shop.version} {detector and detector.report.created}".encode())
    notice = None if detector else f"Whole frames were searched, since {ADVICE}."
    clip = Clip(
        clip_id=digest.hexdigest()[:24],
        name=name,
        model_version=shop.version,
        seconds=reader.seconds,
        notice=notice,
    )
    Clips(shop.objects).save(clip)
    return clip, reader


def _search(
    shop: Shop, clip: Clip, reader: ClipReader, k: int, conditions: Conditions, held: ExitStack
) -> FashionDNAError | None:
    clips = Clips(shop.objects)
    with held:
        try:
            nearest = partial(shop.space.nearest, k=k, conditions=conditions)
            found = search_clip(
                reader, current_detector(shop), shop.embed, nearest, partial(clips.report, clip)
            )
            clips.finish(clip, found)
        except Exception as error:
            clip.state, clip.notice = "failed", f"{clip.name}: {one_line(error)}"
            clips.save(clip)
            if not isinstance(error, FashionDNAError):
                raise
            return type(error)(clip.notice)
    return None


@router.get("")
def list_videos(shop: ShopNow, k: Count = 50, offset: Offset = 0) -> list[Clip]:
    """Newest first."""
    return Clips(shop.objects).newest(k, offset)


@router.get("/{clip_id}")
def read_video(shop: ShopNow, clip_id: ClipId) -> SearchedClip:
    """How far the search is, and then its garments and the verdicts. Withdrawn articles are left out."""
    clip = (clips := Clips(shop.objects)).clip(clip_id)
    if clip.state != "done":
        return SearchedClip(**vars(clip))
    garments, decisions = clips.garments(clip_id), review.decisions_on(shop.kafka, clip_id)
    named = {hit.article_id for each in garments for hit in each.hits} | {
        each.subject[2] for each in decisions
    }
    cards = shop.space.cards(list(named)) if named else {}
    for garment in garments:
        current = ((hit.score, cards.get(hit.article_id)) for hit in garment.hits)
        garment.hits = [Hit(**vars(card), score=score) for score, card in current if card]
    verdicts = [
        Judged(garment=int(each.subject[1]), verdict=each.verdict, article=card)
        for each in decisions
        if (card := cards.get(each.subject[2]))
    ]
    lists = [garment.hits for garment in garments]
    hits = best_of(lists, max(map(len, lists), default=0))
    return SearchedClip(**vars(clip), hits=hits, garments=garments, verdicts=verdicts)


@router.delete("/{clip_id}", status_code=204)
def delete_video(shop: ShopNow, clip_id: ClipId) -> None:
    """Remove a clip's stills and candidates. Its verdicts stay, and apply again if it is sent again."""
    Clips(shop.objects).delete(clip_id)


@router.get("/{clip_id}/garments/{number}.jpg", response_class=Response)
def read_still(shop: ShopNow, clip_id: ClipId, number: Annotated[int, Path(ge=1, lt=10**6)]) -> Response:
    """The clearest sighting of a garment."""
    return Response(Clips(shop.objects).still(clip_id, number), media_type="image/jpeg")


@router.post("/{clip_id}/verdicts", status_code=204)
def judge(
    shop: ShopNow,
    clip_id: ClipId,
    garment: Annotated[int, Body()],
    article_id: Annotated[
        str, Body(max_length=limits.ID_LENGTH, description="Need not be one of the candidates.")
    ],
    verdict: Annotated[Verdict | None, Body(description="null takes the verdict back.")] = None,
) -> None:
    """Accept or reject an article as the match of a garment."""
    clips = Clips(shop.objects)
    found = next((each for each in clips.garments(clip_id) if each.number == garment), None)
    if found is None:
        raise NotFoundError(f"the clip has no garment {garment}")
    if verdict and not shop.space.cards([article_id]):
        raise unknown(article_id)
    review.judge(shop.kafka, clips.clip(clip_id), found, article_id, verdict)


@router.get("/{clip_id}/links.csv", response_class=Response)
def export_links(shop: ShopNow, clip_id: ClipId) -> Response:
    """The accepted matches, a row for each time that the garment appears."""
    Clips(shop.objects).clip(clip_id)
    rows = review.link_rows(review.decisions_on(shop.kafka, clip_id), shop.space)
    return csv_download(f"links-{clip_id[:8]}", review.LINK_COLUMNS, rows)
