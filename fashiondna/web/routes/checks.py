"""The review queues of the catalogue checks, and staff's decisions on them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, Field

from consumers.checks.queues import Entry, Queue, Queues
from consumers.checks.sheets import FINDING_HEADINGS, decisions_sheet, finding_row, pairs_sheet
from consumers.checks.verdicts import DUPLICATE, pair_decision, tag_decision
from consumers.search.mirror import Mirror
from consumers.search.space import Card
from fashiondna.web.parameters import Count, csv_download
from fashiondna.web.shop import Shop, ShopNow
from infra.kafka.decisions import decide, undo
from schemas.checks import Duplicate, TagFinding
from schemas.decisions import Decision
from schemas.events import Identifier, Text

router = APIRouter(prefix="/checks", tags=["checks"])

SHOWN_PER_QUEUE = 24  # of one article's findings
EXPORTED_AT_ONCE = 1000


class OpenPair(BaseModel):
    article: Card
    other: Card
    finding: Duplicate


class OpenTag(BaseModel):
    article: Card
    finding: TagFinding


class Page(BaseModel):
    counts: dict[Queue, int] = Field(description="How many are open in each queue.")
    items: list[OpenPair | OpenTag]


class Reviewed(BaseModel):
    items: list[OpenPair | OpenTag]
    decisions: list[Decision]


class TagVerdict(BaseModel):
    article_id: Identifier
    name: Identifier
    values: list[Text] = Field(
        max_length=100, description="The right ones. None says that it does not apply."
    )


@contextmanager
def _queues(shop: Shop) -> Iterator[Queues]:
    """Holds their lock, so get the mirror first: it may have to be waited for."""
    queues = shop.kept(Queues, Queues)
    with queues.lock:
        queues.refresh(shop.kafka)
        yield queues


def _items(
    mirror: Mirror, queues: Queues, queue: Queue, entries: Sequence[Entry]
) -> list[OpenPair | OpenTag]:
    """Without those of an article that was withdrawn a moment ago."""
    if queue != "duplicates":
        cards = mirror.cards([article_id for article_id, _ in entries])
        return [
            OpenTag(article=cards[each[0]], finding=queues.tag(each)) for each in entries if each[0] in cards
        ]
    cards = mirror.cards([article_id for entry in entries for article_id in entry])
    return [
        OpenPair(article=cards[own], other=cards[other], finding=queues.duplicate((own, other)))
        for own, other in entries
        if own in cards and other in cards
    ]


@router.get("/decisions.csv", response_class=Response)
def export_decisions(shop: ShopNow) -> Response:
    """Every decision that holds, for the shop to take into its own catalogue."""
    with _queues(shop) as queues:
        return csv_download("decisions", *decisions_sheet(queues.verdicts))


@router.get("/{queue}.csv", response_class=Response)
def export_queue(shop: ShopNow, queue: Queue) -> Response:
    """A whole queue, for a spreadsheet."""
    mirror = shop.mirror
    with _queues(shop) as queues:
        if queue == "duplicates":
            return csv_download(queue, *pairs_sheet(queues.pairs(mirror.cards)))
        entries = queues.open(queue)

    def rows() -> Iterator[list[object]]:
        """In pieces, so that a long queue neither fills the memory nor holds up the reviewers."""
        for start in range(0, len(entries), EXPORTED_AT_ONCE):
            with queues.lock:
                some = [
                    each for each in entries[start : start + EXPORTED_AT_ONCE] if queues.is_open(queue, each)
                ]
                items = _items(mirror, queues, queue, some)
            yield from (finding_row(vars(item.article) | item.finding.model_dump()) for item in items)

    return csv_download(queue, FINDING_HEADINGS, rows())


@router.get("/{queue}")
def read_queue(shop: ShopNow, queue: Queue, k: Count = 20, offset: Annotated[int, Query(ge=0)] = 0) -> Page:
    """What waits for a decision, likeliest first."""
    mirror = shop.mirror
    with _queues(shop) as queues:
        items = _items(mirror, queues, queue, queues.open(queue, offset + k)[offset:])
        return Page(counts={each: queues.count(each) for each in get_args(Queue)}, items=items)


@router.get("/articles/{article_id:path}")
def read_article(shop: ShopNow, article_id: str) -> Reviewed:
    """What is open about one article, and what staff have decided about it."""
    (mirror := shop.mirror).article(article_id)
    with _queues(shop) as queues:
        items = [
            item
            for queue in get_args(Queue)
            for item in _items(mirror, queues, queue, queues.open(queue, SHOWN_PER_QUEUE, article_id))
        ]
        pairs = [decision for pair, decision in queues.verdicts.pairs.items() if article_id in pair]
        return Reviewed(items=items, decisions=[*queues.verdicts.tags.get(article_id, {}).values(), *pairs])


@router.post("/decisions/tag")
def decide_tag(shop: ShopNow, verdict: TagVerdict) -> Decision:
    """Confirm or correct an attribute, the brand included."""
    article = shop.mirror.article(verdict.article_id)
    decision = tag_decision(article.article_id, article.attributes, verdict.name, verdict.values)
    decide(shop.kafka, [decision])
    return decision


@router.post("/decisions/duplicate")
def decide_pair(
    shop: ShopNow,
    article_ids: Annotated[tuple[Identifier, Identifier], Body()],
    same: Annotated[bool, Body()],
) -> Decision:
    """Say whether two ids are one article, whether or not the checks found them."""
    first, second = map(shop.mirror.article, article_ids)
    decision = pair_decision(first.article_id, second.article_id, same)
    decide(shop.kafka, [decision])
    return decision


@router.delete("/decisions/{kind}", status_code=204)
def undo_decision(
    shop: ShopNow,
    kind: Literal["tag", "duplicate"],
    subject: Annotated[
        list[Identifier], Query(min_length=2, max_length=2, description="As in the decision.")
    ],
) -> None:
    """Take a decision back. Its finding, if it had one, is open again a moment later."""
    undo(shop.kafka, kind, sorted(subject) if kind == DUPLICATE else subject)
