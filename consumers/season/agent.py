"""The `season` service."""

from consumers.season.scorer import SeasonScorer
from infra.service import Context
from pipeline.scoring.agent import ScoringAgent


def season_agent(context: Context) -> ScoringAgent:
    return ScoringAgent(context, SeasonScorer())
