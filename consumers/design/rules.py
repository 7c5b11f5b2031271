"""What designers ask of a run."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from infra.attributes import CATEGORY, COLOUR, folded
from schemas.events import Identifier

MONTHS = ("january february march april may june july august september october november december").split()  # noqa: SIM905
SEASONS = {
    "spring": "mar-may",
    "summer": "jun-aug",
    "autumn": "sep-nov",
    "fall": "sep-nov",
    "winter": "dec-feb",
}
Aspect = Literal["style", "fit", "size", "price"]
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)


def gene_key(name: str) -> str:
    """The same for `Color`, `colour` and `COLOUR`, and for `Neck Line` and `neckline`."""
    return COLOUR[0] if folded(name) in COLOUR[:2] else folded(name) or name


def months_of(season: str | None) -> list[int]:
    """From 1. Raises ValueError."""
    ends = SEASONS.get(season or "", season or "jan-dec").split("-")
    found = [n for end in ends for n, month in enumerate(MONTHS) if len(end) > 2 and month.startswith(end)]
    if len(found) != len(ends) or len(ends) > 2:
        raise ValueError(f"{season!r} is not spring, summer, autumn, winter, or months such as nov-feb")
    return [(found[0] + step) % 12 + 1 for step in range((found[-1] - found[0]) % 12 + 1)]


def _season(text: str) -> str:
    months_of(text.lower())
    return text.lower()


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Audience(_Strict):
    segment: Identifier | None = None
    season: Annotated[Identifier, AfterValidator(_season)] | None = None


class Combination(_Strict):
    """Attribute values, in one category or in all. Names and values match in any case."""

    attributes: dict[Identifier, Identifier] = Field(min_length=1)
    category: Identifier | None = None

    def within(self, category: str | None) -> bool:
        return self.category is None or self.category.casefold() == (category or "").casefold()


class Rules(_Strict):
    locks: list[Combination] = Field([], max_length=200)
    forbidden: list[Combination] = Field([], max_length=200)
    linked: list[Annotated[list[Identifier], Field(min_length=2)]] = Field([], max_length=50)
    ignored: list[Identifier] = Field([], max_length=200)
    weights: dict[Aspect, Annotated[float, Field(ge=0, le=100)]] = {}
    selection: Literal["top", "roulette"] = "top"
    crossover: Literal["model", "uniform", "k-point"] = "model"
    mutation: Literal["model", "uniform", "boundary", "frequency"] = "model"
    proposals: int = Field(10, ge=1, le=100)
    nightly: list[Audience] = Field([], max_length=50)

    @field_validator("weights")
    @classmethod
    def _some_count(cls, weights: dict[Aspect, float]) -> dict[Aspect, float]:
        if not any(weights.get(aspect, 1) for aspect in ASPECTS):
            raise ValueError("at least one aspect needs a weight above 0")
        return weights

    def locked_in(self, category: str | None) -> dict[str, str]:
        """By gene key. A category's own lock beats a general one, and a later one an earlier."""
        locks = sorted(
            (lock for lock in self.locks if lock.within(category)), key=lambda lock: bool(lock.category)
        )
        return {gene_key(name): value for lock in locks for name, value in lock.attributes.items()}

    def forbidden_in(self, category: str | None) -> list[dict[str, str]]:
        """A combination may name the category as one of its attributes."""
        itself = {(gene_key(name), (category or "").casefold()) for name in CATEGORY}
        return [
            {
                name: value
                for name, value in each.attributes.items()
                if (gene_key(name), value.casefold()) not in itself
            }
            for each in self.forbidden
            if each.within(category)
        ]
