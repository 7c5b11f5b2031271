"""Which night is due, and which replica runs it. They agree through the object store."""

from datetime import date, datetime, time, timedelta
from itertools import count

from infra.stores.objects import Objects

NIGHTS, OUTBOX = "designs/nights", "designs/outbox"
# A claim is renewed at every look, and lapses when its holder has died.
LEASE = timedelta(seconds=90)
# Far longer than a living run takes from the lake to the topic.
UNSENT_AFTER = timedelta(minutes=2)


def due_night(now: datetime, at: time) -> date:
    """The latest one whose hour has come. However many nights were missed, one run makes up for them."""
    return now.date() - timedelta(now.time() < at)


class Nights:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects

    def begin(self, night: date) -> None:
        """A new installation has not missed the night before it."""
        if self._objects.create(f"{NIGHTS}/first", night.isoformat().encode()):
            self.finish(night)

    def claim(self, night: date) -> str | None:
        """None where the night is done, or another replica is at it."""
        if self._objects.age(f"{NIGHTS}/{night}.done") is not None:
            return None
        for attempt in count():
            claim = f"{NIGHTS}/{night}.{attempt}"
            if self._objects.create(claim, b"claimed"):
                return claim
            if (age := self._objects.age(claim)) is not None and age < LEASE:
                break
        return None

    def renew(self, claim: str) -> None:
        self._objects.put(claim, b"claimed")

    def finish(self, night: date) -> None:
        self._objects.put(f"{NIGHTS}/{night}.done", b"done")

    def unsent(self) -> list[str]:
        """Runs whose process died between the lake and the topic."""
        return [key.rpartition("/")[2] for key, age in self._objects.ages(OUTBOX) if age > UNSENT_AFTER]
