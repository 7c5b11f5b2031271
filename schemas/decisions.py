"""What staff decided, on the `decisions` topic. It names articles and no vectors, so it outlasts a model."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field


class Decision(BaseModel):
    """The last one for a `kind` and `subject` holds."""

    kind: str = Field(pattern=r"^[a-z-]+$")
    subject: list[str] = Field(description="What it is about, such as an article and an attribute's name.")
    verdict: str
    details: dict[str, Any] = Field(default_factory=dict)
    decided_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
