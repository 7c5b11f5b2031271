"""Which articles are onboarded, and which are withdrawn. One that only feedback names is neither."""

from collections.abc import Iterable
from contextlib import suppress

import orjson

from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic
from infra.kafka.records import Record
from infra.stores.objects import MissingObjectError, Objects
from schemas import topics

# Kafka drops a tombstone after 90 days, and the article's feedback outlasts it. Each fit keeps the list here.
KEY = "recommend/withdrawn.json"


class Revisions(dict[str, str | None]):
    """Each article's revision, or None where it is withdrawn. `ends` is how far the topic has been read."""

    def __init__(self, kafka: Kafka) -> None:
        self._objects = Objects(kafka.settings)
        with suppress(MissingObjectError):
            self.update(dict.fromkeys(orjson.loads(self._objects.get(KEY))))
        self.ends = kafka.end_offsets(topics.ARTICLES)
        self.take(read_topic(kafka, topics.ARTICLES, ends=self.ends))

    def take(self, records: Iterable[Record]) -> None:
        for record in records:
            self[record.key] = None if record.value is None else record.revision

    def is_withdrawn(self, article_id: str) -> bool:
        return self.get(article_id, "") is None

    def keep_withdrawals(self) -> None:
        self._objects.put(KEY, orjson.dumps([key for key, revision in self.items() if revision is None]))
