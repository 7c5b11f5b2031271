"""Where one article is, and why."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from infra.errors import FashionDNAError, NotFoundError, one_line
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic, records_of
from infra.kafka.records import Record
from infra.kafka.switch import read_switch
from infra.stores.index import Index
from infra.stores.lake import of_version, read_table, sql_text
from pipeline.dead_letters import ABOUT_FEEDBACK, dead_letters, superseded
from schemas import tables, topics
from schemas.events import InvalidEventError, parse_event
from schemas.records import AcceptedEvent
from schemas.revisions import time_of


@dataclass(frozen=True)
class Step:
    place: str
    state: str
    revision: str | None = None
    holdup: str | None = None
    """Why the article's latest event has got no further than here."""


def _when(stamp: str) -> str:
    return f"{time_of(stamp):%F %T} UTC"


class Trace:
    def __init__(self, kafka: Kafka, article_id: str) -> None:
        self._kafka, self._id, self._switch = kafka, article_id, read_switch(kafka)
        self._its_rows = f"article_id = {sql_text(article_id)}"

    def follow(self) -> tuple[str, list[Step]]:
        """The verdict, and the steps in the order of the flow. Raises NotFoundError."""
        steps = [*self._unrouted(), *self._intake(), *self._letters()]
        if self._article:
            steps.append(self._logged("articles", self._article))
        for version in self._switch.running:
            steps += self._embedded(version)
        steps += self._feedback_and_scores()
        if not steps:
            raise NotFoundError(f"there is no trace of an article {self._id!r}")
        now = "is not onboarded"
        if self._article:
            now = "is onboarded" if self._article.value else "is withdrawn"
        holdups = list(dict.fromkeys(step.holdup for step in steps if step.holdup))
        whole = ", and is in every store" if self._article and self._article.value else ""
        return f"{self._id} {now}" + (f": {'; '.join(holdups)}" if holdups else whole), steps

    def _last(self, topic: topics.Topic) -> Record | None:
        return next(iter(deque(records_of(self._kafka, topic, {self._id}), maxlen=1)), None)

    @cached_property
    def _article(self) -> Record | None:
        return self._last(topics.ARTICLES)

    def _is_unread(self, group: groups.Group, record: Record) -> bool:
        places = groups.progress(self._kafka, group)
        return any(each.partition == record.partition and each.offset <= record.offset for each in places)

    def _unrouted(self) -> Iterator[Step]:
        starts = {each.partition: max(each.offset, 0) for each in groups.progress(self._kafka, groups.ROUTER)}
        for record in read_topic(self._kafka, topics.ONBOARDING, starts):
            with suppress(InvalidEventError):
                if parse_event(record.value).article_id == self._id:
                    state = f"received {_when(record.origin)}"
                    yield Step("onboarding", state, holdup="an event waits for the router")

    def _intake(self) -> Iterator[Step]:
        if not (record := self._last(topics.ACCEPTED)):
            return
        accepted = AcceptedEvent.model_validate_json(record.value or b"")
        what = "withdrawal" if accepted.event.withdrawn else "event"
        state, holdup = f"last {what} received {_when(accepted.origin)}", None
        waiting = read_topic(self._kafka, topics.BACKLOG, {record.partition: 0})
        backlog = [each for each in waiting if each.key == accepted.origin]
        if self._is_unread(groups.INTAKE, record):
            holdup = f"its last {what} waits for intake"
        elif backlog and backlog[-1].value:
            holdup = "intake is fetching its photos"
        elif self._article and self._article.revision > accepted.revision:
            holdup = f"its last {what} was ignored, since an earlier one has a later updated_at"
        yield Step("accepted", state, accepted.revision, holdup)

    def _letters(self) -> Iterator[Step]:
        letters = [letter for letter in dead_letters(self._kafka) if letter.article_id == self._id]
        moot = superseded(self._kafka, letters)
        for letter in letters:
            matters = letter.origin not in moot and letter.stage not in ABOUT_FEEDBACK
            why = f"{letter.stage} refused an event ({letter.reason})" + ", and retries it" * letter.retrying
            yield Step("dead-letters", f"{_when(letter.origin)}: {why}", holdup=why if matters else None)

    @staticmethod
    def _logged(place: str, record: Record, holdup: str | None = None) -> Step:
        state = "present" if record.value else "withdrawn"
        return Step(
            place,
            f"{state} as of {_when(record.revision)}" if record.revision else state,
            record.revision,
            holdup,
        )

    def _embedded(self, version: str) -> Iterator[Step]:
        topic, settings = topics.embeddings(version), self._kafka.settings
        record, holdup = self._last(topic), None
        if self._article and (record.revision if record else None) != self._article.revision:
            waits = self._is_unread(groups.worker(version), self._article)
            holdup = (
                f"it waits for the worker of {version}" if waits else f"the worker of {version} left it out"
            )
        if record:
            yield self._logged(topic.name, record, holdup)
        elif holdup:
            yield Step(topic.name, "absent", holdup=holdup)

        def in_index() -> list[str]:
            return [row["revision"] for row in Index(settings, version).get([self._id], ["revision"])]

        def in_lake() -> list[str]:
            rows = read_table(
                settings, tables.EMBEDDINGS, ["revision"], f"{self._its_rows} AND {of_version(version)}"
            )
            return list(rows["revision"].to_pylist())

        yield from self._stored(f"index of {version}", groups.indexer(version), record, in_index)
        yield from self._stored(f"lake of {version}", groups.lake(version), record, in_lake)

    def _stored(
        self, place: str, writer: groups.Group, record: Record | None, read: Callable[[], list[str]]
    ) -> Iterator[Step]:
        try:
            revisions = read()
        except FashionDNAError as error:
            yield Step(place, one_line(error), holdup=f"the {place} cannot be read")
            return
        holdup = None
        if revisions != ([record.revision] if record and record.value else []):
            waits = record and self._is_unread(writer, record)
            holdup = (
                f"it waits for {writer.name}"
                if waits
                else f"the {place} differs from the log; run `verify --repair`"
            )
        if revisions or record:
            yield Step(place, "present" if revisions else "absent", next(iter(revisions), None), holdup)

    def _feedback_and_scores(self) -> Iterator[Step]:
        for table in (tables.FEEDBACK, tables.SIZE_SCORES, tables.SEASON_SCORES):
            column = "kind" if table is tables.FEEDBACK else "article_id"
            try:
                found = Counter(
                    read_table(self._kafka.settings, table, [column], self._its_rows)[0].to_pylist()
                )
            except FashionDNAError as error:
                yield Step(table.name, one_line(error))
                continue
            events = ", ".join(f"{n:,} {kind}" for kind, n in found.most_common())
            if found:
                yield Step(table.name, events if table is tables.FEEDBACK else "present")
