"""Keeps the candidates in Milvus up to date, so that an article can be recommended as soon as it is embedded."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

import numpy as np

from consumers.recommend.articles import Article
from consumers.recommend.model import NAME, Model
from consumers.recommend.packing import DamagedFitError
from infra.kafka import groups
from infra.kafka.changes import last_changes
from infra.kafka.loop import Stage
from infra.kafka.reading import read_topic
from infra.kafka.records import Output, Record
from infra.service import Context
from infra.stores.objects import MissingObjectError, Objects
from pipeline.promotion.fitted import fit_key

# How often it looks for a new fit, and whether Milvus still has the collection. Searches wait behind the latter.
CHECK_SECONDS, MILVUS_SECONDS = 1, 5
# Requests that began with the fit before may still search its collection.
GRACE_SECONDS = 120


class CandidateIndexer(Stage):
    """Writing a batch twice changes nothing, so it writes first and commits after."""

    def __init__(self, context: Context, version: str) -> None:
        self.group = groups.recommend(version)
        self._settings, self._kafka, self._version = context.settings, context.kafka, version
        self._objects, self._key = Objects(context.settings), fit_key(NAME, version)
        self._model: Model | None = None
        self._notes: dict[int, str] = {}
        self._stamp = ""
        self._checked, self._milvus_due, self._tidy_at = 0.0, 0.0, float("inf")

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        self._notes, self._checked, self._milvus_due = dict(notes), 0, 0
        return {}

    def note(self, partition: int) -> str:
        """The collection that has everything before the offset."""
        return self._notes[partition]

    def gather_seconds(self) -> float:
        return 0.2 if self._model else CHECK_SECONDS  # with no fit, a batch is only a commit

    def due_in(self) -> float:
        return self._checked + CHECK_SECONDS - time.monotonic()

    def process(self, batch: list[Record]) -> list[Output]:
        if self.due_in() <= 0:
            self._load()
            if self._model and time.monotonic() > self._milvus_due:
                self._check(self._model)
                self._milvus_due = time.monotonic() + MILVUS_SECONDS
            self._checked = time.monotonic()
        if self._model:
            self._write(self._model, batch)
        return []  # the indexer reports bad records

    def _load(self) -> None:
        with suppress(MissingObjectError):
            if (stamp := self._objects.stamp(self._key)) == self._stamp:
                return
            from consumers.recommend.candidates import Candidates  # pymilvus is large, and unused until a fit

            self._model = None
            with suppress(DamagedFitError):  # requests say so
                self._model = Model.from_bytes(self._objects.get(self._key))
                self._candidates = Candidates(self._settings, self._version, self._model.notes["id"])
                self._milvus_due, self._tidy_at = 0, time.monotonic() + GRACE_SECONDS
            self._stamp = stamp

    def _check(self, model: Model) -> None:
        """A new fit lacks what was embedded while it ran, and a collection that Milvus has lost lacks everything."""
        identity, topic = self._candidates.open(), self.group.source
        if behind := [partition for partition, note in self._notes.items() if note != identity]:
            if identity != model.notes["collection"] and 0 in behind:
                self._candidates.fill(model)
                # The filling has undone other replicas' work too.
                behind = list(self._kafka.end_offsets(topic))
            offsets = model.notes["offsets"] if model.notes["topic"] == self._kafka.topic_id(topic) else {}
            records = read_topic(self._kafka, topic, {each: offsets.get(str(each), 0) for each in behind})
            while batch := list(islice(records, self.batch_size)):
                self._write(model, batch)
            self._notes = dict.fromkeys(self._notes, identity)
        if time.monotonic() > self._tidy_at:
            self._candidates.drop_earlier()
            self._tidy_at = float("inf")

    def _write(self, model: Model, batch: Iterable[Record]) -> None:
        changes = last_changes(batch, self.group)
        encoded = model.encode(
            [
                Article(each.article_id, np.array(each.embedding), each.attributes, each.style_id, each.price)
                for each in changes.records
            ]
        )
        self._candidates.write(encoded.ids, model.vectors(encoded), changes.withdrawn)
