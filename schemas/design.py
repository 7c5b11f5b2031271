"""Proposed designs, on the `designs` topic."""

from pydantic import BaseModel


class Proposal(BaseModel):
    proposal_id: str
