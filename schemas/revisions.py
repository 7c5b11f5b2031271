"""Stamps that order events. They are fixed-width text, so every store and language compares them alike.

An event's *origin* is `<append time in µs>-<partition>-<offset>` on the `onboarding` topic, and names it
for good. Its *revision* is the same, with its own `updated_at` as the time where it has one.
"""

from datetime import datetime, timedelta
from typing import Annotated

from pydantic import StringConstraints

from schemas.events import EPOCH

Stamp = Annotated[str, StringConstraints(pattern=r"^\d{17}-\d{4}-\d{16}$")]
MICROSECOND = timedelta(microseconds=1)


def position(partition: int, offset: int) -> str:
    return f"{partition:04d}-{offset:016d}"


def make_stamp(moment: datetime, place: str) -> str:
    return f"{(moment - EPOCH) // MICROSECOND:017d}-{place}"


def time_of(stamp: str) -> datetime:
    return EPOCH + int(stamp.partition("-")[0]) * MICROSECOND


def position_of(stamp: str) -> str:
    return stamp.partition("-")[2]
