"""The services that `up` starts and `run` runs. A new consumer is one line here."""

from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from infra.parts import Part

if TYPE_CHECKING:
    from infra.kafka.loop import Stage
    from infra.service import Context
    from infra.settings import Settings

# A process each, with its parts under the names of their consumer groups.
SERVICES = {
    "router": {
        "router": Part("pipeline.router:Router"),
        "feedback-router": Part("pipeline.feedback.router:FeedbackRouter"),
        "feedback-counter": Part("pipeline.feedback.counter:Counter"),
    },
    "intake": {"intake": Part("pipeline.intake.stage:Intake")},
    "worker": {"worker": Part("pipeline.worker:Worker", per_version=True)},
    "indexer": {"indexer": Part("consumers.indexer.stage:Indexer", per_version=True)},
    "lake": {
        "lake": Part("consumers.lake.stage:LakeWriter", per_version=True),
        "feedback-lake": Part("consumers.lake.feedback:FeedbackWriter"),
        "size-lake": Part("consumers.lake.stage:size_writer"),
        "season-lake": Part("consumers.lake.stage:season_writer"),
    },
    "promoter": {"promoter": Part("fashiondna.services:promoter")},
    "web": {"web": Part("fashiondna.web.server:WebServer")},
    "checks": {"checks": Part("consumers.checks.stage:Checker", per_version=True)},
    "size": {"size": Part("consumers.size.agent:size_agent")},
    "season": {"season": Part("consumers.season.agent:season_agent")},
    "design": {"design": Part("consumers.design.nightly:Nightly")},
    "recommend": {"recommend": Part("consumers.recommend.stage:CandidateIndexer", per_version=True)},
}

# Under `up`, embedding and answering come first, then the stores, then the rest.
NICENESS = (
    dict.fromkeys(SERVICES, 12)
    | dict.fromkeys(["indexer", "lake", "promoter"], 6)
    | dict.fromkeys(["router", "intake", "worker", "web"], 0)
)

# Whatever is fitted on embeddings, by its name in `pipeline.promotion.fitted`, to module:function.
REFITS = {
    "axes": "consumers.axes.fit:refit",
    "checks": "consumers.checks.fit:refit",
    "size": "consumers.size.fit:refit",
    "season": "consumers.season.fit:refit",
    "recommend": "consumers.recommend.fit:refit",
    "outfits": "consumers.recommend.outfits:refit",
}


def promoter(context: "Context") -> "Stage":
    from pipeline.promotion.stage import Promoter

    return Promoter(context, {name: partial(_refit, function) for name, function in REFITS.items()})


def _refit(function: str, settings: "Settings", version: str) -> bytes:
    """In a process of its own, or the promoter would keep a gigabyte of libraries and data afterwards."""
    from infra.background import child_process

    with child_process() as child:
        return child.submit(_refit_here, function, settings, version).result()


def _refit_here(function: str, settings: "Settings", version: str) -> bytes:
    from infra.logs import configure_logs

    configure_logs()
    return bytes(resolve_name(function)(settings, version))
