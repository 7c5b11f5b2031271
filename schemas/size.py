"""Size advice, on the `scores.size` topic."""

from typing import Literal

from pydantic import BaseModel


class SizeScore(BaseModel):
    article_id: str
    too_small: float | None
    too_large: float | None
    flag: Literal["too_small", "too_large"] | None
