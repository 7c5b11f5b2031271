"""What is open for review: the `checks` topic, less what staff have decided since."""

import heapq
import sys
import threading
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, get_args

from pydantic import ValidationError

from consumers.checks.verdicts import Verdicts, pair_of
from infra.diskmap import DiskMap
from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic
from infra.kafka.records import Record
from schemas import topics
from schemas.checks import Duplicate, Findings, TagFinding
from schemas.topics import Topic

Queue = Literal["duplicates", "brands", "doubtful", "missing"]
# An article whose record holds the finding, and the other article or the attribute's name.
Entry = tuple[str, str]


class Queues:
    """As of the last `refresh`. Hold `lock` to share it between threads."""

    def __init__(self) -> None:
        self.lock, self.verdicts = threading.Lock(), Verdicts()
        self._positions: dict[str, dict[int, int]] = {}
        self._records = DiskMap()
        self._scores: dict[Queue, dict[Entry, float]] = {queue: {} for queue in get_args(Queue)}

    def refresh(self, kafka: Kafka) -> None:
        self.verdicts.apply(self._news(kafka, topics.DECISIONS))
        news = self._news(kafka, topics.CHECKS)
        while latest := {record.key: record.text for record in islice(news, 2000)}:
            for article_id, text in latest.items():
                for queue, entry, _ in _entries(self.findings(article_id)):
                    self._scores[queue].pop(entry, None)
                for queue, entry, score in _entries(_parse(article_id, text)):
                    self._scores[queue][entry] = score
            self._records.update(latest.items())

    def findings(self, article_id: str) -> Findings | None:
        return _parse(article_id, self._records.get(article_id) or "")

    def open(self, queue: Queue, most: int = sys.maxsize, about: str | None = None) -> list[Entry]:
        """Likeliest first, and a pair once. By default, about any article."""
        scores = self._scores[queue]
        entries: Iterable[Entry] = scores
        if about is not None and queue == "duplicates":  # on the record of either of the two
            entries = (entry for entry in scores if about in entry)
        elif about is not None:
            entries = {entry for own, entry, _ in _entries(self.findings(about)) if own == queue}
        ranked = ((-scores[entry], entry) for entry in entries if self.is_open(queue, entry))
        return [entry for _, entry in heapq.nsmallest(most, ranked)]

    def count(self, queue: Queue) -> int:
        return sum(self.is_open(queue, entry) for entry in self._scores[queue])

    def pairs(self, existing: Callable[[list[str]], Container[str]]) -> list[dict[str, Any]]:
        """Those that staff confirmed, while both ids are among the `existing`, and then the open ones."""
        confirmed = sorted(pair for pair, each in self.verdicts.pairs.items() if each.verdict == "same")
        known = existing([article_id for pair in confirmed for article_id in pair]) if confirmed else ()
        settled = [
            {"article_ids": pair, "status": "confirmed", "evidence": None, "similarity": None}
            for pair in confirmed
            if all(article_id in known for article_id in pair)
        ]
        return settled + [
            {"article_ids": pair_of(*entry), "status": "open"}
            | self.duplicate(entry).model_dump(include={"evidence", "similarity"})
            for entry in self.open("duplicates")
        ]

    def duplicate(self, entry: Entry) -> Duplicate:
        findings = self.findings(entry[0])
        assert findings
        return next(each for each in findings.duplicates if each.article_id == entry[1])

    def tag(self, entry: Entry) -> TagFinding:
        findings = self.findings(entry[0])
        assert findings
        return next(each for each in (findings.brand, *findings.tags) if each and each.name == entry[1])

    def is_open(self, queue: Queue, entry: Entry) -> bool:
        if entry not in self._scores[queue]:
            return False
        first, second = entry
        if queue == "duplicates":
            is_mirrored = first > second and (second, first) in self._scores[queue]
            return not is_mirrored and pair_of(first, second) not in self.verdicts.pairs
        if second not in self.verdicts.tags.get(first, ()):
            return True
        return second not in self.verdicts.settled(first, {second: self.tag(entry).claimed})

    def _news(self, kafka: Kafka, topic: Topic) -> Iterator[Record]:
        ends = kafka.end_offsets(topic)
        yield from read_topic(kafka, topic, self._positions.get(topic.name), ends)
        self._positions[topic.name] = ends


def _parse(article_id: str, text: str) -> Findings | None:
    with suppress(ValidationError):
        if text and (findings := Findings.model_validate_json(text)).article_id == article_id:
            return findings
    return None


def _entries(findings: Findings | None) -> Iterator[tuple[Queue, Entry, float]]:
    if not findings:
        return
    article_id = findings.article_id
    for each in findings.duplicates:
        yield "duplicates", (article_id, each.article_id), each.similarity
    if findings.brand:
        yield "brands", (article_id, findings.brand.name), findings.brand.score
    for tag in findings.tags:
        yield tag.problem or "doubtful", (article_id, tag.name), tag.score
