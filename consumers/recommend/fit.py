"""Fitting on what the stores hold, for `recommend fit` and for a promotion."""

import time
from collections.abc import Mapping

from consumers.recommend.articles import Article
from consumers.recommend.candidates import Candidates
from consumers.recommend.catalogue import read_catalogue
from consumers.recommend.feedback import Demand, Feedback
from consumers.recommend.model import Model
from consumers.recommend.training import Progress, train
from consumers.recommend.withdrawals import Revisions
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.settings import Settings


def read_demand(settings: Settings) -> Demand:
    feedback = Feedback(settings)
    feedback.update()
    return feedback.demand


class Fit:
    """Reads the stores when it is made."""

    def __init__(self, kafka: Kafka, version: str) -> None:
        self._kafka, self._version, lake = kafka, version, groups.lake(version)
        # Before the lake is read, so that the candidates' indexer can add whatever is not in it.
        committed = kafka.committed(kafka.name(lake.name), lake.source, kafka.end_offsets(lake.source))
        offsets = {str(place.partition): max(place.offset, 0) for place in committed}
        self._notes = {"topic": kafka.topic_id(lake.source), "offsets": offsets}
        self._revisions = Revisions(kafka)
        self._revisions.keep_withdrawals()
        demand = read_demand(kafka.settings)
        self.events, self.simulated = demand.events, demand.simulated
        self.catalogue: Mapping[str, Article] = read_catalogue(kafka.settings, version)

    def model(self, progress: Progress = lambda *_: None) -> Model:
        """Trained, with its candidates in Milvus. It serves once it is saved."""
        candidates = Candidates(self._kafka.settings, self._version, fit_id := str(time.time_ns() // 10**6))
        candidates.check()  # now, and not after minutes of training
        model = train(self.events, self.catalogue, progress)
        model.notes.update(
            self._notes,
            id=fit_id,
            collection=candidates.open(),
            withdrawn=list(filter(self._revisions.is_withdrawn, model.articles.ids)),
            simulated=self.simulated,
            events=len(self.events),
            customers=len(self.events.customers),
        )
        candidates.fill(model)
        return model


def refit(settings: Settings, version: str) -> bytes:
    kafka = Kafka(settings)
    with kafka.reachable():
        return Fit(kafka, version).model().to_bytes()
