"""Campaigns, their budgets, and who gets a sponsored slot."""

import math
import threading
import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from pydantic import ValidationError

from consumers.recommend.assortment import Choice
from consumers.recommend.personal import Recommender
from infra.errors import NotFoundError, UnavailableError
from infra.kafka.cluster import TIMEOUT, Kafka
from infra.kafka.reading import Tail, read_topic
from infra.kafka.records import Output, Record
from schemas import topics
from schemas.campaigns import Campaign, CampaignEvent, Charge

# A sponsored article must be as good as the customer's hundredth best, and in a small shop in its best quarter.
RELEVANT_RANK, RELEVANT_SHARE = 100, 0.25


@dataclass(frozen=True)
class Account:
    terms: Campaign
    spent: Decimal = Decimal(0)
    slots: int = 0

    def covers(self, cost: Decimal) -> bool:
        return self.spent + cost <= self.terms.budget


@dataclass(frozen=True)
class Slot:
    campaign_id: str
    choice: Choice
    cost: Decimal


class Ledger:
    """Every replica reads one log in one order, so all agree on which charge was the last that a budget covered."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka, self._lock = kafka, threading.Lock()
        self._accounts: dict[str, Account] = {}
        self._next = 0
        with kafka.reachable():
            ends = kafka.end_offsets(topics.CAMPAIGNS)
            self._take(read_topic(kafka, topics.CAMPAIGNS, ends=ends))
            self._tail = Tail(kafka, [topics.CAMPAIGNS], ends)

    def accounts(self) -> dict[str, Account]:
        with self._lock:
            self._take(self._tail.poll(0))
            return dict(self._accounts)

    def account(self, campaign_id: str) -> Account:
        if (found := self.accounts().get(campaign_id)) is None:
            raise NotFoundError(f"there is no campaign {campaign_id!r}")
        return found

    def write(self, events: Sequence[CampaignEvent]) -> list[bool]:
        """Whether each took effect."""
        outputs = [
            Output(
                topics.CAMPAIGNS,
                uuid.uuid4().hex,
                each.model_dump_json(exclude_none=True).encode(),
                partition=0,
            )
            for each in events
        ]
        with self._lock, self._kafka.reachable():
            last = max((report.offset() or 0 for report in self._kafka.publish(outputs)), default=-1)
            accepted, deadline = set[str](), time.monotonic() + TIMEOUT
            while self._next <= last:
                accepted |= self._take(self._tail.poll(0.1))
                if time.monotonic() > deadline:
                    raise UnavailableError("Kafka does not give back the campaigns' log")
        return [output.key in accepted for output in outputs]

    def _take(self, records: Iterable[Record]) -> set[str]:
        accepted = set()
        for record in records:
            self._next = record.offset + 1
            with suppress(ValidationError):
                if self._apply(CampaignEvent.model_validate_json(record.value or b"")):
                    accepted.add(record.key)
        return accepted

    def _apply(self, event: CampaignEvent) -> bool:
        name, account = event.campaign_id, self._accounts.get(event.campaign_id)
        if event.terms:
            self._accounts[name] = replace(account, terms=event.terms) if account else Account(event.terms)
        elif not event.charge:
            self._accounts.pop(name, None)
        elif account and account.covers(event.charge.cost):
            self._accounts[name] = Account(
                account.terms, account.spent + event.charge.cost, account.slots + 1
            )
        else:
            return False
        return True


def auction(
    recommender: Recommender, accounts: dict[str, Account], customer_id: str | None, clicks: Sequence[str]
) -> list[Slot]:
    """Each campaign's most relevant article, by the bid times the odds that it is chosen. Nothing is charged."""
    open_ = {name: each.terms for name, each in accounts.items() if each.covers(each.terms.bid)}
    if not open_:
        recommender.shop.check_known(clicks)
        return []
    (organic,) = recommender.recommend([customer_id], int(RELEVANT_RANK / RELEVANT_SHARE), clicks)
    if not organic:
        return []
    least = organic[int(len(organic) * RELEVANT_SHARE)].score - 1e-4
    passed = recommender.passed_over(customer_id, clicks)
    offered = [key for terms in open_.values() for key in terms.articles if key not in passed]
    known = list(filter(recommender.shop.is_known, offered))
    scores = {key: score for key, score in recommender.rank(known, customer_id, clicks) if score >= least}
    bids = [
        Slot(name, Choice(key, scores[key]), terms.bid)
        for name, terms in open_.items()
        for key in terms.articles
        if key in scores
    ]
    slots: dict[str, Slot] = {}
    for bid in sorted(bids, key=lambda bid: -bid.choice.score - math.log(bid.cost)):
        if all(bid.choice != slot.choice for slot in slots.values()):
            slots.setdefault(bid.campaign_id, bid)
    return list(slots.values())


def charge(ledger: Ledger, ranked: Sequence[Slot], count: int) -> list[Slot]:
    """The first `count` whose budgets hold. Another request may have spent the last of one meanwhile."""
    sold: list[Slot] = []
    while ranked and len(sold) < count:
        tried, ranked = ranked[: count - len(sold)], ranked[count - len(sold) :]
        events = [
            CampaignEvent(
                campaign_id=slot.campaign_id, charge=Charge(article_id=slot.choice.article_id, cost=slot.cost)
            )
            for slot in tried
        ]
        sold += [slot for slot, accepted in zip(tried, ledger.write(events), strict=True) if accepted]
    return sold
