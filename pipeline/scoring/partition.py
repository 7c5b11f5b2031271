"""One partition of a scorer. Its states, scores and position are committed in one transaction.

The transactional id is the partition's, so taking a partition over fences its last owner, and what
Faust delivers twice or not at all around a rebalance is told by its offset.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from confluent_kafka import Consumer, TopicPartition
from pydantic import BaseModel, ValidationError

from infra.chunks import chunks
from infra.kafka.changes import last_changes
from infra.kafka.cluster import Kafka
from infra.kafka.groups import Group
from infra.kafka.reading import read_topic
from infra.kafka.records import Output, Record, refuse
from infra.kafka.transactions import Transactions
from pipeline.scoring.app import Fetch
from pipeline.scoring.events import parse_events
from pipeline.scoring.fits import LiveFit
from pipeline.scoring.scorer import Event, Scorer
from pipeline.scoring.subjects import Subjects
from schemas import topics
from schemas.topics import Topic

# No article's id holds a control character.
POSITION_KEY = "\tposition"


class Position(BaseModel):
    """What the published scores are made of. It is kept with the states, since a group's offsets can expire."""

    feedback_topic: str = ""
    feedback: int = 0
    embeddings: int = 0
    stamp: str = ""


class Partition:
    """After any failure, make a new one."""

    def __init__(self, kafka: Kafka, scorer: Scorer[Any], version: str, number: int, group: Consumer) -> None:
        self._kafka, self._scorer, self._version, self._number = kafka, scorer, version, number
        self._group, self._changelog, self._embeddings = (
            group,
            topics.changelog(scorer.name),
            topics.embeddings(version),
        )
        self._transactions = Transactions(kafka, f"{scorer.name}.{number}")
        self._subjects, self.position = Subjects(), Position()
        self._live: LiveFit | None = None
        self._following, self._embeddings_read = False, 0
        for records in chunks(self._read(self._changelog, 0)):
            states = {record.key: record.value for record in records}
            if stored := states.pop(POSITION_KEY, None):
                self.position = Position.model_validate_json(stored)
            self._subjects.put_states(states.items())
        if self.position.feedback_topic != (topic_id := kafka.topic_id(topics.COUNTED_FEEDBACK)):
            self.position.feedback_topic, self.position.feedback = topic_id, 0

    def follows(self, live: LiveFit | None) -> bool:
        return self._following and self._live is live

    def follow(self, live: LiveFit | None) -> Iterator[None]:
        """Brings the scores up to date with a fit, yielding between steps. It comes before any `process`."""
        stamp, stale = live.stamp if live else "", set()
        self._following, self._live = True, live
        for records in chunks(self._read(self._embeddings, self._embeddings_read) if live else ()):
            self._take_embeddings(records)
            stale |= {record.key for record in records if record.offset >= self.position.embeddings}
            yield
        if self.position.stamp != stamp:
            # A version that lacks an article must also take away its old score.
            stale = {record.key for record in self._read(self._scorer.topic, 0)}
            stale.update(self._subjects.ids() if live else ())
            self.position.stamp = "rescoring"
        for article_ids in chunks(sorted(stale)):
            self._commit(self._scores(article_ids))
            yield
        self.position.stamp, self.position.embeddings = stamp, self._embeddings_read
        self._commit([])

    def process(self, fetches: Sequence[Fetch]) -> list[Record]:
        """Returns the records that were new."""
        feedback = self._unread(topics.COUNTED_FEEDBACK, self.position.feedback, fetches)
        # With nothing fitted, the embedding stream costs nothing here: `follow` reads it when it is needed.
        fitted = self._live is not None
        embeddings = self._unread(self._embeddings, self._embeddings_read, fetches) if fitted else []
        if not feedback and not embeddings:
            return []
        states, outputs = self._count(feedback)
        self._subjects.put_states(states.items())
        self._take_embeddings(embeddings)
        outputs += [Output(self._changelog, *item, partition=self._number) for item in states.items()]
        for article_ids in chunks({*states, *(record.key for record in embeddings)} if fitted else ()):
            outputs += self._scores(article_ids)
        self.position.feedback = feedback[-1].offset + 1 if feedback else self.position.feedback
        self.position.embeddings = self._embeddings_read
        self._commit(outputs)
        return feedback + embeddings

    def _read(self, topic: Topic, start: int, end: int | None = None) -> Iterator[Record]:
        ends = None if end is None else {self._number: end}
        return read_topic(self._kafka, topic, {self._number: start}, ends)

    def _unread(self, topic: Topic, position: int, fetches: Sequence[Fetch]) -> list[Record]:
        """Each record from `position` on, once and in order."""
        unread: list[Record] = []
        for fetch in fetches:
            if fetch.records[0].topic == self._kafka.name(topic):
                missed = self._read(topic, position, fetch.start) if fetch.start > position else ()
                unread += chain(missed, (record for record in fetch.records if record.offset >= position))
                position = max(position, fetch.records[-1].offset + 1)
        return unread

    def _count(self, records: Sequence[Record]) -> tuple[dict[str, bytes | None], list[Output]]:
        """The states that change, and the dead letters."""
        events: dict[str, list[Event]] = defaultdict(list)
        letters = []
        for record in records:
            try:
                events[record.key] += parse_events(record.value or b"")
            except ValidationError as error:
                letters.append(refuse(record, self._scorer.name, error))
        states = {}
        for article_id, its_events in events.items():
            before = self._subjects.state(article_id)
            if (after := self._scorer.count(before, its_events)) != before:
                states[article_id] = after
        return states, letters

    def _take_embeddings(self, records: Sequence[Record]) -> None:
        if records:  # the stores dead-letter the invalid ones
            source = Group(self._scorer.name, self._embeddings, self._version)
            self._subjects.put_embeddings(last_changes(records, source))
            self._embeddings_read = records[-1].offset + 1

    def _scores(self, article_ids: Sequence[str]) -> list[Output]:
        """A tombstone for each article that has no score."""
        values: dict[str, bytes | None] = dict.fromkeys(article_ids)
        known, live = filter(None, map(self._subjects.get, article_ids)), self._live
        if live and (subjects := list(filter(live.applies_to, known))):
            scores = self._scorer.score(live.fit, self._version, subjects)
            for subject, score in zip(subjects, scores, strict=True):
                values[subject.article_id] = score.model_dump_json().encode()
        return [Output(self._scorer.topic, *item, partition=self._number) for item in values.items()]

    def _commit(self, outputs: list[Output]) -> None:
        """The group's offsets say where Faust resumes, and show others the lag and the fit in use."""
        position, name, number = self.position, self._kafka.name, self._number
        stored = Output(self._changelog, POSITION_KEY, position.model_dump_json().encode(), partition=number)
        wanted = self._embeddings_read if self._live else self._kafka.end_offsets(self._embeddings)[number]
        offsets = [
            TopicPartition(name(topics.COUNTED_FEEDBACK), number, position.feedback, position.stamp),
            TopicPartition(name(self._embeddings), number, wanted),
        ]
        self._transactions.commit([*outputs, stored], (self._group, offsets))
