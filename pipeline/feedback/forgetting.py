"""Forgetting customers. Once their hashes are in Kafka, the services finish the work even if we do not wait."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

import orjson
from pydantic import TypeAdapter, ValidationError

from infra.errors import FashionDNAError, UnavailableError
from infra.kafka.cluster import Kafka
from infra.kafka.forgotten import note_forgotten
from infra.kafka.records import Output
from infra.stores.lake import lake_reachable, open_table, position_name, read_table, sql_text
from infra.tables.rows import text_of
from pipeline.dead_letters import ABOUT_FEEDBACK, dead_letters
from schemas import tables, topics
from schemas.events import Identifier, explain


def spellings(customer_ids: Sequence[str]) -> list[str]:
    """Each id as the topic takes it, and as a file's cell is read."""
    try:
        given = TypeAdapter(list[Identifier]).validate_python(customer_ids)
    except ValidationError as error:
        raise FashionDNAError(f"not a customer's id: argument {explain(error)}") from None
    return sorted({*given, *map(text_of, given)})


def forget(kafka: Kafka, customer_ids: Sequence[str], patience: float) -> int:
    """Returns when the feedback table has none of their events, with the number that it had."""
    theirs = f"customer_id IN ({', '.join(map(sql_text, customer_ids))})"
    events = 0
    with suppress(UnavailableError):  # the request must be kept all the same
        events = len(read_table(kafka.settings, tables.FEEDBACK, ["kind"], theirs))
    position = note_forgotten(kafka, customer_ids)
    kafka.publish(list(_letters_about(kafka, customer_ids)))
    topic_id, partitions = kafka.topic_id(topics.FORGOTTEN), kafka.end_offsets(topics.COUNTED_FEEDBACK)
    deadline = time.monotonic() + patience
    while time.monotonic() <= deadline:
        with lake_reachable(kafka.settings):
            erased = open_table(kafka.settings, tables.FEEDBACK).transaction_version
            if all((erased(position_name(topic_id, each)) or 0) >= position for each in partitions):
                return events
        time.sleep(0.2)
    raise UnavailableError(
        f"the lake service has not removed their events in {patience:g} s; run `forget` again once it is running"
    )


def _letters_about(kafka: Kafka, customer_ids: Sequence[str]) -> Iterator[Output]:
    """Tombstones. A bad event may be no JSON at all, so its text is searched."""
    quoted = [orjson.dumps(each).decode() for each in customer_ids]
    for letter in dead_letters(kafka):
        if letter.stage not in ABOUT_FEEDBACK:
            continue
        try:
            theirs = str(orjson.loads(letter.event)["customer_id"]).strip() in customer_ids
        except (ValueError, LookupError, TypeError):
            theirs = any(each in letter.event for each in quoted)
        if theirs:
            yield Output(topics.DEAD_LETTERS, letter.origin, None)
