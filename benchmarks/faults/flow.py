"""A flow of onboardings, updates, withdrawals, bad events and feedback, with a model of where it must end."""

import json
import random
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import pairwise
from pathlib import Path
from typing import Any

from confluent_kafka import Producer

from benchmarks.system import PREFIX, System, repeating

SHARES = {"new": 8, "update": 3, "withdraw": 2, "bad": 1, "sale": 5, "resend": 1}


class Flow:
    """Its ids start with `name`. With `catalogue`, it keeps to that many articles."""

    def __init__(
        self, system: System, photos: Sequence[Path], name: str, catalogue: int | None = None
    ) -> None:
        self._system, self._photos, self._name, self._catalogue = system, photos, name, catalogue
        self._chance = random.Random(name)
        # It never gives up, so the broker acknowledges every event in the end, in order.
        self._producer = Producer(
            {**system.client_config, "enable.idempotence": True, "message.timeout.ms": 0}
        )
        self._refused: list[object] = []
        self.sent = 0
        self.titles: dict[str, str | None] = {}  # None once withdrawn
        self._bad: Counter[str] = Counter()
        self._sales: set[str] = set()

    def running(self, per_second: float) -> AbstractContextManager[None]:
        return repeating(lambda _: self.step(), every=1 / per_second)

    def step(self, kind: str | None = None) -> None:
        chance, number = self._chance, self.sent
        new, old = (
            f"{self._name}-{each % (self._catalogue or number + 1)}"
            for each in (number, chance.randint(max(number - 40, 0), number))
        )
        kind = kind or chance.choices(list(SHARES), list(SHARES.values()))[0]
        if kind in ("new", "update"):
            article_id, photo = new if kind == "new" else old, chance.choice(self._photos)
            self._send("onboarding", {"article_id": article_id, "images": [str(photo)], "title": str(number)})
            self.titles[article_id] = str(number)
        elif kind == "withdraw":
            self._send("onboarding", {"article_id": old, "withdrawn": True})
            self.titles[old] = None
        elif kind == "bad":
            self._send(
                "onboarding", {"article_id": old, "images": [str(self._photos[0].with_name("absent.jpg"))]}
            )
            self._bad[old] += 1
        else:
            event_id = f"{old} {number if kind == 'sale' else 'again'}"
            sale = {"article_id": old, "kind": "sale", "occurred_at": "2026-03-14T10:00:00Z"}
            self._send("feedback", sale | {"event_id": event_id})
            self._sales.add(event_id)
        self.sent += 1

    def differences(self) -> list[str]:
        """Between the model and the system, once that has come to rest."""
        if self._producer.flush(120) or self._refused:
            return [f"Kafka did not acknowledge every event: {self._refused[:1]}"]
        system = self._system
        system.settle(900)
        wanted = Counter((key, title) for key, title in self.titles.items() if title)
        found = []
        for version in system.in_topic("models")["switch"]["running"]:
            stores = {
                f"embeddings.{version}": list(system.in_topic(f"embeddings.{version}").values()),
                f"the index of {version}": system.in_index(f"articles_{version}"),
                f"the lake of {version}": system.in_lake(version),
            }
            for name, rows in stores.items():
                ours = Counter(
                    (row["article_id"], row["title"]) for row in rows if self._is_ours(row["article_id"])
                )
                found += _compare(name, wanted, ours)
            found += self._out_of_order(f"embeddings.{version}")
        sales = system.table("feedback", columns=["event_id"])["event_id"].to_pylist()
        found += _compare("the feedback table", Counter(self._sales), Counter(filter(self._is_ours, sales)))
        return found + self._wrong_letters()

    def _out_of_order(self, topic: str) -> list[str]:
        """A record that is doubled, or that undoes a later one, shows as a revision that does not rise."""
        revisions: dict[str, list[Any]] = {}
        for message in self._system.log(topic):
            headers = dict(message.headers() or ())
            revisions.setdefault((message.key() or b"").decode(), []).append(headers["revision"])
        wrong = [key for key, seen in revisions.items() if any(old >= new for old, new in pairwise(seen))]
        return [f"{topic} repeats or reorders {len(wrong)}, such as {wrong[0]}"] if wrong else []

    def _wrong_letters(self) -> list[str]:
        """A bad event that a newer one overtakes needs no letter."""
        letters = [json.loads(message.value() or "{}") for message in self._system.log("dead-letters")]
        ours = [letter for letter in letters if self._is_ours(letter.get("article_id") or "")]
        valid = [letter for letter in ours if "absent.jpg" not in letter["event"]]
        counts = Counter(letter["article_id"] for letter in ours)
        lost = [key for key in self._bad if key not in self.titles and counts[key] != self._bad[key]]
        return [
            *(f"a valid event was dead-lettered: {letter['reason']}" for letter in valid[:3]),
            *(f"wrong number of dead letters for {key}" for key in [*lost, *(counts - self._bad)][:3]),
        ]

    def _is_ours(self, article_id: str) -> bool:
        return article_id.startswith(f"{self._name}-")

    def _send(self, topic: str, event: dict[str, Any]) -> None:
        def note(error: object, _message: object) -> None:
            self._refused += [error] if error else []

        self._producer.produce(PREFIX + topic, json.dumps(event), on_delivery=note)
        self._producer.poll(0)


def _compare(store: str, wanted: Counter[Any], found: Counter[Any]) -> list[str]:
    return [
        f"{store} {fault} {difference.total()}, such as {next(iter(difference))}"
        for fault, difference in (("lacks", wanted - found), ("has a surplus of", found - wanted))
        if difference
    ]
