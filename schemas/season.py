"""Demand curves, on the `scores.season` topic."""

from typing import Literal

from pydantic import BaseModel, Field

Pattern = Literal["one_peak", "two_peaks", "all_year", "unclear"]
Basis = Literal["looks_and_demand", "looks", "demand", "shop"]


class SeasonScore(BaseModel):
    """When an article is in demand. Weeks are ISO weeks, and week 53 counts as 52."""

    article_id: str
    model_version: str
    category: str | None
    pattern: Pattern = Field(description="Without a season, `start` is 1 and `end` is 52.")
    start: int = Field(description="The first week of above-average demand around the peak.")
    peak: int
    end: int = Field(description="Less than `start` where the season wraps the new year.")
    start_margin: int = Field(description="Weeks either way that hold the true week four times in five.")
    peak_margin: int
    end_margin: int
    second_start: int | None = Field(description="The lesser season of an article with two peaks.")
    second_peak: int | None
    second_end: int | None
    uncertainty: float = Field(description="The share of the year's demand expected to be in the wrong week.")
    curve: list[float] = Field(description="The shares of a year's demand in weeks 1 to 52.")
    curve_low: list[float] = Field(description="With `curve_high`, an 80% interval for each share.")
    curve_high: list[float]
    lifecycle: list[float] = Field(description="Shares of demand by week since launch, for up to 52 weeks.")
    launches_known: bool = Field(
        description="False where the records hold too few launches, so that `lifecycle` counts from their start."
    )
    basis: Basis = Field(description="`shop` is the shop's own curve, as nothing is known of the article.")
    demand_kind: str | None = Field(description="The kind of feedback that was counted as demand.")
    units: int = Field(description="How much of it there has been.")
