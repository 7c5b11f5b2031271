"""The counter: passes each event on once, and drops those of forgotten customers.

An event's fingerprint goes to `feedback.seen` in the transaction that passes the event on. That topic never
expires, so whoever owns the partition later knows the event, however long ago it came.
"""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from itertools import compress
from typing import Any

import numpy as np
import orjson

from infra.errors import depending_on
from infra.kafka import groups
from infra.kafka.forgotten import Forgotten
from infra.kafka.loop import Stage
from infra.kafka.reading import read_topic
from infra.kafka.records import Output, Record, refuse
from infra.service import Context
from pipeline.feedback.seen import SHORTEST_RUN, Fingerprints, Seen
from schemas import topics
from schemas.feedback import SeenFeedback

FINGERPRINTS_PER_RECORD = 50_000


def fingerprint(event: Mapping[str, Any]) -> bytes:
    """An order's number may serve as the id of each of its lines, and of their returns."""
    identity = f"{event['article_id']}\n{event['kind']}\n{event['event_id']}"
    return blake2b(identity.encode(), digest_size=8).digest()


def _as_array(packed: bytes | bytearray) -> Fingerprints:
    return np.frombuffer(packed, "<u8")


class Counter(Stage):
    group = groups.FEEDBACK_COUNTER
    batch_size = 10_000
    batch_bytes = 8 * 1024 * 1024

    def __init__(self, context: Context) -> None:
        self._kafka = context.kafka
        self._folder = context.settings.folder("feedback") / context.replica
        self._forgotten = Forgotten(context.kafka)
        self._seen: dict[int, Seen] = {}
        self._uncommitted: dict[int, tuple[Fingerprints, int]] = {}

    def start(self, notes: Mapping[int, str]) -> Mapping[int, int]:
        self._uncommitted = {}
        topic_id = self._kafka.topic_id(topics.SEEN_FEEDBACK).encode().hex()
        ends = self._kafka.end_offsets(topics.SEEN_FEEDBACK)
        with depending_on(f"the folder {self._folder}", OSError):
            self._seen = {
                partition: Seen(self._folder / f"{topic_id}-{partition}", ends[partition])
                for partition in notes
            }
            starts = {partition: seen.stored_offset for partition, seen in self._seen.items()}
            unadded = {partition: bytearray() for partition in notes}
            for record in read_topic(self._kafka, topics.SEEN_FEEDBACK, starts, ends):
                packed = unadded[record.partition]
                packed += b64decode(SeenFeedback.model_validate_json(record.value or b"").fingerprints)
                starts[record.partition] = record.offset + 1
                if len(packed) > 8 * 16 * SHORTEST_RUN:
                    self._seen[record.partition].add(_as_array(packed), record.offset + 1)
                    unadded[record.partition] = bytearray()
            for partition, packed in unadded.items():
                self._seen[partition].add(_as_array(packed), starts[partition])
        return {}

    def gather_seconds(self) -> float:
        return 0.02

    def process(self, batch: list[Record]) -> list[Output]:
        self._forgotten.refresh()
        # If the batch commits, the partitions were ours until then, and so we know all that lies before these.
        ends = self._kafka.end_offsets(topics.SEEN_FEEDBACK)
        by_partition = defaultdict(list)
        for record in batch:
            by_partition[record.partition].append(record)
        return [
            output
            for partition, records in by_partition.items()
            for output in self._count(partition, records, ends[partition])
        ]

    def committed(self) -> None:
        with depending_on(f"the folder {self._folder}", OSError):
            for partition, (new, offset) in self._uncommitted.items():
                self._seen[partition].add(new, offset)
        self._uncommitted = {}

    def _count(self, partition: int, records: list[Record], offset: int) -> Iterator[Output]:
        readable, packed = [], bytearray()
        for record in records:
            try:
                events = orjson.loads(record.value or b"")["events"]
                wanted = [event.get("customer_id") not in self._forgotten for event in events]
                packed += b"".join(map(fingerprint, events))
            except (ValueError, LookupError, TypeError, AttributeError):
                yield refuse(record, self.group.service, f"invalid record on {record.topic}")
            else:
                readable.append((record, wanted))
        fingerprints = _as_array(packed)
        distinct, first = np.unique(fingerprints, return_index=True)
        is_new = np.zeros(len(fingerprints), bool)
        is_new[first[~self._seen[partition].has(distinct)]] = True
        is_new &= np.array([each for _, wanted in readable for each in wanted], bool)
        self._uncommitted[partition] = fingerprints[is_new], offset

        by_import: defaultdict[str, list[int]] = defaultdict(list)
        flags, end = is_new.tolist(), 0
        for record, wanted in readable:
            start, end = end, end + len(wanted)
            kept = flags[start:end]
            if any(kept):
                yield Output(topics.COUNTED_FEEDBACK, record.key, _only(record, kept), partition=partition)
                by_import[record.headers.get(topics.IMPORT_HEADER, "")] += compress(range(start, end), kept)
        for name, places in by_import.items():
            yield from _notes(fingerprints[places], partition, name)


def _only(record: Record, kept: list[bool]) -> bytes | None:
    if all(kept):
        return record.value
    return orjson.dumps({"events": list(compress(orjson.loads(record.value or b"")["events"], kept))})


def _notes(new: Fingerprints, partition: int, import_name: str) -> Iterator[Output]:
    headers = {topics.IMPORT_HEADER: import_name} if import_name else {}
    for start in range(0, len(new), FINGERPRINTS_PER_RECORD):
        packed = new[start : start + FINGERPRINTS_PER_RECORD].tobytes()
        note = SeenFeedback(fingerprints=b64encode(packed).decode()).model_dump_json().encode()
        # No fingerprint is new twice, so compaction never meets this key again.
        yield Output(topics.SEEN_FEEDBACK, packed[:8].hex(), note, headers, partition)
