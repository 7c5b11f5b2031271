"""An axis: what staff asked for, which outlasts a model, and the direction that one model version gives it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from consumers.axes.direction import FEWEST_EXAMPLES, Direction, Vectors, held_out_auc, learn_direction
from infra.errors import FashionDNAError
from schemas import limits
from schemas.events import Identifier

# Values of one name are alternatives; different names must all hold.
Conditions = Sequence[tuple[str, str]]
# The ids of the articles that meet the conditions, in order, and their vectors.
Select = Callable[[Conditions], tuple[list[str], Vectors]]

_Word = Annotated[str, Field(max_length=limits.ATTRIBUTE_BYTES)]
_Conditions = Annotated[list[tuple[_Word, _Word]], Field(max_length=limits.CONDITIONS)]


class Definition(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    name: Identifier
    start: _Conditions = Field([], alias="from", description="Without any, all that are not at the end.")
    end: _Conditions = Field(alias="to", min_length=1)
    where: _Conditions = Field([], description="Learn from these articles only.")
    defined_at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Axis(Definition):
    examples: tuple[int, int] = Field(description="How many articles are at the start, and at the end.")
    auc: float = Field(description="Cross-validated: 1 orders the two ends perfectly, 0.5 is chance.")
    direction: Direction


def describe(conditions: Conditions) -> str:
    return ", ".join(f"{name}={value}" for name, value in conditions) or "the rest"


def learn_axis(definition: Definition, select: Select) -> Axis:
    """An article that meets the conditions of both ends is an example of neither. Raises FashionDNAError."""
    (start_ids, start), (end_ids, end) = select(definition.start), select(definition.end)
    starts, ends = set(start_ids) - set(end_ids), set(end_ids) - set(start_ids if definition.start else ())
    if definition.where:
        chosen = set(select(definition.where)[0])
        starts, ends = starts & chosen, ends & chosen
    for own, other, examples in (
        (definition.end, definition.start, ends),
        (definition.start, definition.end, starts),
    ):
        if len(examples) < FEWEST_EXAMPLES:
            raise FashionDNAError(
                f"each end of an axis needs {FEWEST_EXAMPLES} articles, but {describe(own)} has {len(examples)}"
                + f" without {describe(other)}" * bool(own and other)
                + f" among {describe(definition.where)}" * bool(definition.where)
            )
    start, end = (
        start[np.array([each in starts for each in start_ids])],
        end[np.array([each in ends for each in end_ids])],
    )
    return Axis(
        **vars(definition),
        examples=(len(start), len(end)),
        auc=round(held_out_auc(start, end), 3),
        direction=learn_direction(start, end),
    )
