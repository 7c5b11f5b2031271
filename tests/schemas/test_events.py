import json
from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from schemas import limits
from schemas.events import InvalidEventError, OnboardingEvent, parse_event

SMALLEST = {"article_id": "D-104", "images": ["https://shop.example/a.jpg"]}
quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def parse(**fields):
    return parse_event(json.dumps(SMALLEST | fields).encode())


def test_loose_spellings_are_made_uniform():
    event = parse(
        article_id=104,
        title=None,
        attributes={"colour": "Red", "size": [38, 40.5, None], "lined": True},
        updated_at="2026-01-31T14:30:00",
        unknown="ignored",
    )
    assert event.article_id == "104"
    assert event.attributes == {"colour": ["Red"], "size": ["38", "40.5"], "lined": ["true"]}
    assert event.updated_at == datetime(2026, 1, 31, 14, 30, tzinfo=UTC)


def test_a_withdrawal_needs_no_photo():
    assert parse(images=None, withdrawn=True).to_json() == b'{"article_id":"D-104","withdrawn":true}'


@pytest.mark.parametrize(
    "field, value",
    [
        ("images", []),
        ("images", ["a.jpg"] * (limits.PHOTOS_PER_ARTICLE + 1)),
        ("price", -1),
        ("title", "x" * (limits.TEXT_LENGTH + 1)),
        ("attributes", {"text": "x" * limits.ATTRIBUTE_BYTES}),
        ("attributes", {"nested": {"a": 1}}),
        ("updated_at", "1969-12-31T00:00:00Z"),
    ],
    ids=range(7),
)
def test_a_refusal_names_the_field_and_the_article(field, value):
    with pytest.raises(InvalidEventError, match=field) as refusal:
        parse(**{field: value})
    assert refusal.value.article_id == "D-104"


@pytest.mark.parametrize(
    "payload, cause",
    [
        (None, "withdrawn"),
        (b"[]", "not a JSON object"),
        (b"\xff", "invalid JSON"),
        (b"[" * 100_000, "invalid JSON"),
        (b" " * (limits.EVENT_BYTES + 1), "over the limit"),
    ],
    ids=range(5),
)
def test_what_is_no_event_is_refused(payload, cause):
    with pytest.raises(InvalidEventError, match=cause):
        parse_event(payload)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=5,
)


@quick
@given(st.sampled_from(list(OnboardingEvent.model_fields)), VALUES)
@example("updated_at", "9999-12-31T23:59:59-12:00")
@example("updated_at", "0001-01-01T00:00:00+12:00")
@example("title", "\ud800")
def test_any_value_is_refused_with_a_reason_or_survives_a_round_trip(field, value):
    try:
        event = parse(**{field: value})
    except InvalidEventError as refusal:
        assert field in str(refusal) or "invalid JSON" in str(refusal)
    else:
        assert parse_event(event.to_json()) == event


@quick
@given(st.binary(max_size=40))
def test_any_bytes_are_refused_with_a_reason(payload):
    with pytest.raises(InvalidEventError, match=r"\w"):
        parse_event(payload)
