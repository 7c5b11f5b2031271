"""The services that `up` starts and `run` runs. A new consumer is one line here."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from infra.kafka.loop import Stage
    from infra.service import Context


@dataclass(frozen=True)
class Wiring:
    stage: str  # module:class, imported only by the process that runs it
    per_version: bool = False


SERVICES = {
    "router": Wiring("pipeline.router:Router"),
    "intake": Wiring("pipeline.intake.stage:Intake"),
    "worker": Wiring("pipeline.worker:Worker", per_version=True),
    "indexer": Wiring("consumers.indexer.stage:Indexer", per_version=True),
    "lake": Wiring("consumers.lake.stage:LakeWriter", per_version=True),
    "promoter": Wiring("fashiondna.services:promoter"),
}

# Whatever is fitted on embeddings, by its name in `pipeline.promotion.fitted`, to module:function.
REFITS: dict[str, str] = {}


def promoter(context: "Context") -> "Stage":
    from pipeline.promotion.stage import Promoter

    return Promoter(context, {name: resolve_name(function) for name, function in REFITS.items()})
