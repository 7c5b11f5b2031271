"""Publishing a file's events, past the router, since they are valid already."""

import uuid
from base64 import b64decode
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import polars as pl

from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.forgotten import Forgotten
from infra.kafka.reading import read_topic
from infra.kafka.records import Output
from schemas import topics
from schemas.feedback import EVENTS_PER_RECORD, SeenFeedback

# A live event waits behind at most this many shares of this many events.
SHARES_AHEAD, EVENTS_PER_SHARE = 3, 20_000


def records_of(events: pl.DataFrame) -> Iterator[tuple[str, bytes]]:
    """Each key and value."""
    written = events.with_columns(pl.col("occurred_at").dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ")).select(
        "article_id",
        event=pl.struct(pl.all()).struct.json_encode(),
        record=pl.int_range(pl.len()).over("article_id") // EVENTS_PER_RECORD,
    )
    records = written.group_by("article_id", "record", maintain_order=True).agg("event")
    value = pl.concat_str(pl.lit('{"events":['), pl.col("event").list.join(","), pl.lit("]}"))
    return records.select("article_id", value=value.cast(pl.Binary)).iter_rows()


class Import:
    """`patience` is the seconds to wait for a service that makes no progress."""

    def __init__(self, kafka: Kafka, patience: float) -> None:
        self._kafka, self._patience = kafka, patience
        self._name = uuid.uuid4().hex[:12]
        self._seen_before = kafka.end_offsets(topics.SEEN_FEEDBACK)
        self._unfinished: deque[dict[int, int]] = deque()
        self.published = self.forgotten = 0

    def publish(self, parts: Iterable[pl.DataFrame], on_progress: Callable[[int], None]) -> None:
        for part in parts:
            # Each record costs every consumer, so an article's events travel together.
            by_article = self._remembered(part).sort("article_id", maintain_order=True)
            for share in by_article.iter_slices(EVENTS_PER_SHARE):
                self._publish(share)
                on_progress(self.published + self.forgotten)

    def wait(self) -> int:
        """Until the events are in the lake. Returns how many of them were new."""
        kafka = self._kafka
        self._wait_for_counter(0)
        groups.wait_for(
            kafka, groups.FEEDBACK_LAKE, kafka.end_offsets(topics.COUNTED_FEEDBACK), self._patience
        )
        return sum(
            len(b64decode(SeenFeedback.model_validate_json(record.value or b"").fingerprints)) // 8
            for record in read_topic(kafka, topics.SEEN_FEEDBACK, self._seen_before)
            if record.headers.get(topics.IMPORT_HEADER) == self._name
        )

    def _remembered(self, events: pl.DataFrame) -> pl.DataFrame:
        """The counter would drop the others too, but Kafka would keep them for another month."""
        forgotten = Forgotten(self._kafka)
        forgotten.refresh()
        if not forgotten:
            return events
        unwanted = forgotten.among(events["customer_id"].unique())
        kept = events.filter(~pl.col("customer_id").is_in(unwanted).fill_null(False)) if unwanted else events
        self.forgotten += len(events) - len(kept)
        return kept

    def _publish(self, share: pl.DataFrame) -> None:
        headers = {topics.IMPORT_HEADER: self._name}
        outputs = [Output(topics.ACCEPTED_FEEDBACK, key, value, headers) for key, value in records_of(share)]
        self._wait_for_counter(SHARES_AHEAD - 1)
        reports = self._kafka.publish(outputs)
        self._unfinished.append({each.partition() or 0: (each.offset() or 0) + 1 for each in reports})
        self.published += len(share)

    def _wait_for_counter(self, shares_left: int) -> None:
        while len(self._unfinished) > shares_left:
            groups.wait_for(self._kafka, groups.FEEDBACK_COUNTER, self._unfinished.popleft(), self._patience)
