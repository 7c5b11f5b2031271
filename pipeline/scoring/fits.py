"""A scorer's saved fits."""

from dataclasses import dataclass
from typing import Any

from infra.errors import NotFoundError
from infra.settings import Settings
from infra.stores.objects import digest
from pipeline.promotion.fitted import Fitted
from pipeline.scoring.scorer import Scorer, Subject
from schemas.sample import SAMPLE_SOURCE


@dataclass(frozen=True)
class LiveFit:
    stamp: str  # kept with a partition's offset once all of it is scored with this fit
    fit: Any
    simulated: bool

    def applies_to(self, subject: Subject) -> bool:
        """What was fitted on the demo's feedback must never advise on a shop's own articles."""
        return not self.simulated or subject.source == SAMPLE_SOURCE


def not_fitted(name: str) -> NotFoundError:
    return NotFoundError(f"no {name} model is fitted; import feedback, then run `fashiondna {name} fit`")


def load_fit(settings: Settings, scorer: Scorer[Any], version: str) -> LiveFit:
    """Raises NotFoundError where there is none."""
    fitted = Fitted(settings, scorer.name)
    if (saved := fitted.load(version)) is None:
        raise not_fitted(scorer.name)
    simulated = fitted.is_simulated()
    return LiveFit(f"{version}:{digest(saved)}:{simulated:d}", scorer.load(saved), simulated)
