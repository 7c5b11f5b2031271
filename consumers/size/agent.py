"""The `size` service."""

from consumers.size.scorer import SizeScorer
from infra.service import Context
from pipeline.scoring.agent import ScoringAgent


def size_agent(context: Context) -> ScoringAgent:
    return ScoringAgent(context, SizeScorer())
