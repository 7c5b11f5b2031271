"""Every topic: its name after the prefix, its record and its settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, RootModel

from schemas.campaigns import CampaignEvent
from schemas.checks import Findings
from schemas.decisions import Decision
from schemas.design import Proposal
from schemas.events import OnboardingEvent
from schemas.feedback import CountedFeedback, FeedbackEvent, ForgottenCustomer, SeenFeedback
from schemas.records import AcceptedEvent, Article, DeadLetter, Embedding, ModelRequest, ModelSwitch
from schemas.season import SeasonScore
from schemas.size import SizeScore

DAY_MS = 86_400_000
DEAD_LETTER_DAYS = 30

REVISION_HEADER = "revision"
# On a `backlog` tombstone: how the event ended.
OUTCOME_HEADER = "outcome"
Outcome = Literal["written", "superseded", "refused"]
# On an embedding whose photos had not changed, so that the network did not run.
REUSED_HEADER = "reused"
# On feedback from a file, and on the note of what was new in it: names one run of the import.
IMPORT_HEADER = "import"
SWITCH_KEY = "switch"
# On a switch record that answers a request: that request's key, and the cause if it was refused.
REQUEST_HEADER = "request"
REFUSAL_HEADER = "refusal"


@dataclass(frozen=True)
class Topic:
    name: str
    record: type[BaseModel]
    config: Mapping[str, str]
    # These share one partition count, so an article has the same partition number in each.
    by_article: bool = False

    def essential_config(self) -> dict[str, str]:
        """Without these, results would be wrong. The rest of `config` is an operator's to change."""
        essential = {("cleanup.policy", "compact"), ("message.timestamp.type", "LogAppendTime")}
        return dict(essential & set(self.config.items()))


_QUEUE = {"cleanup.policy": "delete", "retention.ms": str(30 * DAY_MS)}
# Tombstones carry the revision that keeps an older event from bringing an article back.
_TABLE = {"cleanup.policy": "compact", "delete.retention.ms": str(90 * DAY_MS), "segment.ms": str(DAY_MS)}

ONBOARDING = Topic("onboarding", OnboardingEvent, {**_QUEUE, "message.timestamp.type": "LogAppendTime"})
ACCEPTED = Topic("accepted", AcceptedEvent, _QUEUE, by_article=True)
BACKLOG = Topic(
    "backlog",
    AcceptedEvent,
    {"cleanup.policy": "compact", "delete.retention.ms": "3600000", "segment.ms": "3600000"},
    by_article=True,
)
ARTICLES = Topic("articles", Article, _TABLE, by_article=True)
EMBEDDINGS = Topic("embeddings", Embedding, _TABLE, by_article=True)
MODELS = Topic("models", ModelSwitch, _TABLE)
MODEL_REQUESTS = Topic(
    "model-requests",
    ModelRequest,
    {"cleanup.policy": "delete", "retention.ms": str(DAY_MS), "segment.ms": str(DAY_MS)},
)
DEAD_LETTERS = Topic(
    "dead-letters",
    DeadLetter,
    {**_TABLE, "cleanup.policy": "compact,delete", "retention.ms": str(DEAD_LETTER_DAYS * DAY_MS)},
)
# Kafka deletes whole segments, so short ones bound how long a customer's id outlasts the retention.
_PERSONAL = {**_QUEUE, "segment.ms": str(DAY_MS)}
FEEDBACK = Topic("feedback", FeedbackEvent, {**ONBOARDING.config, **_PERSONAL})
ACCEPTED_FEEDBACK = Topic("feedback.accepted", CountedFeedback, _PERSONAL, by_article=True)
COUNTED_FEEDBACK = Topic("feedback.counted", CountedFeedback, _PERSONAL, by_article=True)
SEEN_FEEDBACK = Topic("feedback.seen", SeenFeedback, _TABLE, by_article=True)
FORGOTTEN = Topic("forgotten", ForgottenCustomer, _TABLE)
SIZE_SCORES = Topic("scores.size", SizeScore, _TABLE, by_article=True)
SEASON_SCORES = Topic("scores.season", SeasonScore, _TABLE, by_article=True)
# The scorers' state. Short segments, since only closed ones are compacted, and every start reads them all.
_STATE = {"cleanup.policy": "compact", "segment.ms": "3600000", "segment.bytes": str(16 * 1024 * 1024)}
CHECKS = Topic("checks", Findings, _TABLE, by_article=True)
DECISIONS = Topic("decisions", Decision, _TABLE)
DESIGNS = Topic("designs", Proposal, _TABLE)
# One partition, kept for good: its order decides which charges a budget still covers.
CAMPAIGNS = Topic("campaigns", CampaignEvent, {"cleanup.policy": "delete", "retention.ms": "-1"})

UNVERSIONED = (
    *(ONBOARDING, ACCEPTED, BACKLOG, ARTICLES, MODELS, MODEL_REQUESTS, DEAD_LETTERS),
    *(FEEDBACK, ACCEPTED_FEEDBACK, COUNTED_FEEDBACK, SEEN_FEEDBACK, FORGOTTEN),
    *(SIZE_SCORES, SEASON_SCORES, CHECKS, DECISIONS, DESIGNS, CAMPAIGNS),
)


def changelog(scorer: str) -> Topic:
    return Topic(f"{scorer}.changelog", RootModel[Any], _STATE, by_article=True)


def all_topics(versions: Iterable[str]) -> list[Topic]:
    return [*UNVERSIONED, *map(changelog, ("size", "season")), *map(embeddings, versions)]


def embeddings(version: str) -> Topic:
    return replace(EMBEDDINGS, name=f"{EMBEDDINGS.name}.{version}")
