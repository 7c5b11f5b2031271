"""Asking the promoter for a change, and waiting for it."""

import time
import uuid
from collections.abc import Callable
from contextlib import closing

from infra.errors import FashionDNAError
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.reading import Tail
from infra.kafka.records import Output
from infra.kafka.switch import read_switch
from infra.settings import Settings
from pipeline.model.folder import Model
from pipeline.promotion import rules
from pipeline.promotion.catching_up import catching_up
from pipeline.registry import open_model
from schemas import topics
from schemas.records import ModelRequest, ModelSwitch

ANSWER_SECONDS = 45
ALLOWED_MAP_LOSS = 0.01

# The retrieval mAP of a candidate and of the live model, on the same held-out articles.
Evaluate = Callable[[Model, Model, Settings], tuple[float, float] | None]


def check_quality(settings: Settings, version: str, live: str, evaluate: Evaluate) -> tuple[float, float]:
    scores = evaluate(open_model(settings, version), open_model(settings, live), settings)
    if scores is None:
        raise FashionDNAError(
            f"no held-out articles came with {version} or {live} to compare them on; --force skips this"
        )
    if scores[0] < scores[1] - ALLOWED_MAP_LOSS:
        raise FashionDNAError(
            f"{version} is worse than {live}: retrieval mAP {scores[0]:.3f} against {scores[1]:.3f} "
            "on the same held-out articles; --force promotes it anyway"
        )
    return scores


def ask(kafka: Kafka, request: ModelRequest) -> ModelSwitch:
    """Returns once the promoter has taken the request. The work itself goes on without the caller."""
    rules.apply(read_switch(kafka), request)
    key = uuid.uuid4().hex
    with closing(Tail(kafka, [topics.MODELS])) as answers:
        kafka.publish([Output(topics.MODEL_REQUESTS, key, request.model_dump_json().encode())])
        deadline = time.monotonic() + ANSWER_SECONDS
        while time.monotonic() < deadline:
            for record in answers.poll(0.2):
                if record.headers.get(topics.REQUEST_HEADER) == key:
                    if refusal := record.headers.get(topics.REFUSAL_HEADER):
                        raise FashionDNAError(refusal)
                    return ModelSwitch.model_validate_json(record.value or b"")
    raise FashionDNAError("the promoter service is not answering; it will take the request when it runs")


def wait_for(
    kafka: Kafka, request: ModelRequest, on_lag: Callable[[int | None], None], patience: float
) -> ModelSwitch:
    """Until the request is carried out in full.

    `on_lag` gets the articles that the version has yet to embed, or None while fits are made for it.
    """
    version = request.version
    backfilling = catching_up(kafka, version)
    moved, last_lag, last_note = time.monotonic(), 0, ""
    while True:
        switch = read_switch(kafka)
        if request.action == "retire":
            if version not in switch.retiring:
                return switch
        elif request.action == "promote" and switch.live == version:
            return switch
        elif version not in switch.running or (request.action == "promote" and switch.promoting != version):
            raise FashionDNAError(
                switch.problem or f"another request has called off the {request.action} of {version}"
            )
        elif request.action == "backfill" and next(backfilling, "finished"):
            return switch
        else:
            lag = groups.lag(kafka, groups.worker(version))
            note = groups.progress(kafka, groups.PROMOTER)[0].metadata or ""
            on_lag(None if note else lag)
            if lag < last_lag or note != last_note:
                moved = time.monotonic()
            last_lag, last_note = lag, note
        if time.monotonic() - moved > patience:
            raise FashionDNAError(
                f"the {request.action} of {version} has not moved for {patience:g} s, though it is still asked for. "
                "`fashiondna status` shows which service has a problem"
            )
        time.sleep(0.3)
