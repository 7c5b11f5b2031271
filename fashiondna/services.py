"""The services that `up` starts and `run` runs. A new consumer is one line here."""

from dataclasses import dataclass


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
}
