"""What the catalogue checks found, on the `checks` topic."""

from pydantic import BaseModel


class Findings(BaseModel):
    article_id: str
