"""Size advice, on the `scores.size` topic."""

from typing import Literal

from pydantic import BaseModel, Field

Side = Literal["too_small", "too_large"]
SIDES: tuple[Side, Side] = ("too_small", "too_large")


class SizeScore(BaseModel):
    """How an article fits. Every share is a share of its buyers."""

    article_id: str
    model_version: str
    too_small: float = Field(description="The expected share who will say so.")
    too_large: float
    flag: Side | None = None
    reason: str = ""
    leaning: Side = Field(description="The flag, or the one that is nearer to being raised.")
    certainty: float = Field(description="The chance that the share on that side is over its bar.")
    buyers: int
    said_too_small: int
    said_too_large: int
    prior: Literal["photos", "category", "shop"] = Field(description="Where the estimate started from.")
    prior_too_small: float = Field(description="The expected share before any of the article's own feedback.")
    prior_too_large: float
    category: str | None = Field(description="Whose base rates were used; the shop's where it is null.")
    usual_too_small: float = Field(description="The base rate.")
    usual_too_large: float
    bar_too_small: float = Field(description="A share over this is a size issue.")
    bar_too_large: float
    flagged_on: str | None = Field(
        None, description="The day of the feedback that raised the flag, if any did."
    )
    returns_until_flag: int | None = Field(None, description="Remarks of too small or too large until then.")
    returns_until_flag_without_photos: int | None = Field(
        None, description="The same from the category's prior; null while that has raised no flag."
    )
