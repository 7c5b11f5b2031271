"""What a shop publishes to the `onboarding` topic."""

from datetime import UTC, datetime
from typing import Annotated, Any, Self

import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from schemas import limits

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Scalar = str | int | float | bool | None


def _whole_number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_text_list(value: Any) -> Any:
    if type(value) is list and len(value) == 1 and type(value[0]) is str:  # Nearly every value is so.
        return value
    return [
        orjson.dumps(item).decode() if isinstance(item, float | bool) else _whole_number_as_text(item)
        for item in _as_list(value)
        if item is not None
    ]


def _in_utc(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment < EPOCH:
        raise ValueError("is before 1970")
    return moment


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("contains a control or invisible character")
    return text


Identifier = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH),
    AfterValidator(_printable),
    BeforeValidator(_whole_number_as_text, json_schema_input_type=str | int),
]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH)]
Address = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.URL_LENGTH)]
Values = Annotated[list[str], BeforeValidator(_as_text_list, json_schema_input_type=Scalar | list[Scalar])]


class ArticleDetails(BaseModel):
    """The shop's own description of an article, carried unchanged to every store."""

    model_config = ConfigDict(hide_input_in_errors=True)

    article_id: Identifier
    title: Text | None = None
    style_id: Identifier | None = Field(None, description="Shared by the colourways of one style.")
    source: Identifier | None = Field(None, description="The shop, feed or studio that the record came from.")
    eans: list[Identifier] = Field(default_factory=list, max_length=limits.EANS_PER_ARTICLE)
    url: Address | None = None
    price: float | None = Field(None, ge=0, allow_inf_nan=False)
    attributes: dict[Identifier, Values] = Field(
        default_factory=dict, description="A name to a value or a list. Values are stored as lists of text."
    )

    def details(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ArticleDetails.model_fields}


class OnboardingEvent(ArticleDetails):
    """The whole state of one article, or its withdrawal. Other fields are ignored."""

    images: list[Address] = Field(
        default_factory=list,
        max_length=limits.PHOTOS_PER_ARTICLE,
        description="HTTP(S) URLs, store:// keys or absolute paths. Required unless withdrawn.",
    )
    withdrawn: bool = False
    updated_at: Annotated[datetime, AfterValidator(_in_utc)] | None = Field(
        None, description="Orders the article's events. UTC where it names no zone."
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and (None in fields.values() or "" in fields.values()):
            return {name: value for name, value in fields.items() if value not in (None, "")}
        return fields

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.images and not self.withdrawn:
            raise ValueError("images: at least one photo is required, unless withdrawn is true")
        if len(orjson.dumps(self.attributes)) > limits.ATTRIBUTE_BYTES:
            raise ValueError(f"attributes: over the limit of {limits.ATTRIBUTE_BYTES} bytes")
        return self

    def to_json(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode()


class InvalidEventError(ValueError):
    """The message names each cause. `article_id` is set where the event had a readable one."""

    def __init__(self, reason: str, article_id: str | None = None) -> None:
        super().__init__(reason)
        self.article_id = article_id


def explain(error: ValidationError) -> str:
    """The first few causes, on one line."""
    causes = (
        (".".join(map(str, cause["loc"]))[:100], cause["msg"].removeprefix("Value error, "))
        for cause in error.errors(include_url=False, include_input=False)[:5]
    )
    return "; ".join(f"{field}: {message}" if field else message for field, message in causes)


def validate_event(fields: Any) -> OnboardingEvent:
    """Raises InvalidEventError."""
    if not isinstance(fields, dict):
        raise InvalidEventError("the event is not a JSON object")
    try:
        return OnboardingEvent.model_validate(fields)
    except ValidationError as error:
        try:
            article_id = ArticleDetails.model_validate({"article_id": fields.get("article_id")}).article_id
        except ValidationError:
            article_id = None
        raise InvalidEventError(explain(error), article_id) from None


def check_event_size(payload: bytes) -> None:
    """Raises InvalidEventError."""
    if len(payload) > limits.EVENT_BYTES:
        raise InvalidEventError(f"the event has {len(payload)} bytes, over the limit of {limits.EVENT_BYTES}")


def event_fields(payload: bytes) -> Any:
    """Raises InvalidEventError."""
    check_event_size(payload)
    try:
        return orjson.loads(payload.decode("utf-8-sig"))
    except ValueError as error:
        raise InvalidEventError(f"invalid JSON: {error}") from None


def parse_event(payload: bytes | None) -> OnboardingEvent:
    """Raises InvalidEventError."""
    if not payload:
        raise InvalidEventError('the event is empty; to withdraw an article, send "withdrawn": true')
    return validate_event(event_fields(payload))
