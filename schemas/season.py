"""Demand curves, on the `scores.season` topic."""

from pydantic import BaseModel


class SeasonScore(BaseModel):
    article_id: str
    curve: list[float] | None
    start: int | None
    peak: int | None
    end: int | None
    lifecycle: list[float] | None
