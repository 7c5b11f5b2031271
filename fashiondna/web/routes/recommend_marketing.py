"""Lookalikes, audiences, sponsored campaigns and customer clusters."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Path, Query, Request, Response
from pydantic import BaseModel, Field

from consumers.recommend import alternatives, audiences, boards, campaigns
from fashiondna.web.parameters import Count, csv_download
from fashiondna.web.recommending import Ids, Offer, Offers, Stocked, Visit, offers, recommender
from fashiondna.web.resources import Resources
from fashiondna.web.shop import ShopNow
from infra.stores.lake import read_table
from schemas.campaigns import Campaign, CampaignEvent
from schemas.events import Identifier
from schemas.tables import CUSTOMER_CLUSTERS

router = APIRouter(prefix="/recommend", tags=["marketing"])

Articles = Annotated[Ids, Body(embed=True)]
Customers = Annotated[int, Query(ge=1, le=10_000_000, description="How many customers to return.")]
CampaignId = Annotated[Identifier, Path()]


class Prospect(BaseModel):
    customer_id: str
    score: float = Field(description="The chance that their next choice is one of the articles.")


class CampaignState(BaseModel):
    campaign_id: str
    articles: list[str]
    budget: float
    bid: float
    spent: float
    slots: int
    running: bool = Field(description="Whether the budget covers another slot.")


class Sponsored(Offer):
    campaign_id: str
    cost: float


class MoodBoard(BaseModel):
    segment: str
    customers: int
    traits: list[boards.Trait]
    hits: list[Offer]


def _ledger(request: Request, shop: ShopNow) -> campaigns.Ledger:
    resources: Resources = request.app.state.resources
    return resources.kept(None, campaigns.Ledger, lambda: campaigns.Ledger(shop.kafka))


Ledger = Annotated[campaigns.Ledger, Depends(_ledger)]


def _state(name: str, account: campaigns.Account) -> CampaignState:
    running = account.covers(account.terms.bid)
    return CampaignState(
        **vars(account.terms),
        campaign_id=name,
        spent=float(account.spent),
        slots=account.slots,
        running=running,
    )


@router.post("/lookalikes")
def find_lookalikes(shop: ShopNow, stocked: Stocked, article_ids: Articles, k: Count = 12) -> Offers:
    """Available articles that look like any of these."""
    return Offers(hits=offers(shop, alternatives.lookalikes(stocked, article_ids, k)))


@router.post("/audience")
def find_audience(stocked: Stocked, article_ids: Articles, k: Customers = 100) -> list[Prospect]:
    """The customers most likely to want these articles, best first."""
    return [
        Prospect(customer_id=name, score=score) for name, score in audiences.audience(stocked, article_ids, k)
    ]


@router.get("/audience.csv", response_class=Response)
def download_audience(stocked: Stocked, ledger: Ledger, campaign_id: str, k: Customers = 10_000) -> Response:
    """A campaign's audience."""
    found = audiences.audience(stocked, ledger.account(campaign_id).terms.articles, k)
    return csv_download("audience", ["customer_id", "score"], found)


@router.get("/campaigns")
def list_campaigns(ledger: Ledger) -> list[CampaignState]:
    """Every campaign, with what it has spent."""
    return [_state(*each) for each in ledger.accounts().items()]


@router.put("/campaigns/{campaign_id:path}")
def set_campaign(stocked: Stocked, ledger: Ledger, campaign_id: CampaignId, terms: Campaign) -> CampaignState:
    """Starts a campaign, or changes its terms. What it has spent stays spent."""
    stocked.check_known(terms.articles)
    ledger.write([CampaignEvent(campaign_id=campaign_id, terms=terms)])
    return _state(campaign_id, ledger.account(campaign_id))


@router.delete("/campaigns/{campaign_id:path}")
def end_campaign(ledger: Ledger, campaign_id: CampaignId) -> CampaignState:
    """Ends it, and answers with what it had spent."""
    last = _state(campaign_id, ledger.account(campaign_id))
    ledger.write([CampaignEvent(campaign_id=campaign_id)])
    return last.model_copy(update={"running": False})


@router.post("/sponsored")
def fill_slots(
    shop: ShopNow,
    stocked: Stocked,
    ledger: Ledger,
    visit: Visit,
    slots: Annotated[int, Query(ge=1, le=50)] = 1,
    preview: Annotated[bool, Query(description="Charge nothing.")] = False,
) -> list[Sponsored]:
    """For one visit, one a campaign, each charged its bid. A slot stays empty if no article is relevant."""
    ranked = campaigns.auction(recommender(shop, stocked), ledger.accounts(), visit.customer_id, visit.clicks)
    # Before the charge, so that nothing is paid for an answer that fails.
    shown = dict(zip(ranked, offers(shop, [slot.choice for slot in ranked]), strict=True))
    sold = ranked[:slots] if preview else campaigns.charge(ledger, ranked, slots)
    return [
        Sponsored(**vars(shown[slot]), campaign_id=slot.campaign_id, cost=float(slot.cost)) for slot in sold
    ]


@router.get("/clusters")
def mood_boards(
    shop: ShopNow, stocked: Stocked, k: Annotated[int, Query(ge=1, le=100)] = 9
) -> list[MoodBoard]:
    """Each customer cluster, with what sets its taste apart."""
    return [
        MoodBoard(
            segment=each.segment,
            customers=each.customers,
            traits=each.traits,
            hits=offers(shop, each.articles),
        )
        for each in boards.boards(stocked, read_table(shop.settings, CUSTOMER_CLUSTERS), k)
    ]
