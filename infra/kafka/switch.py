"""The record in `models` that says which version is live."""

import orjson

from infra.formats import check_format
from infra.kafka.cluster import Kafka
from infra.kafka.reading import current_values, read_topic
from schemas import topics
from schemas.records import STARTER, ModelSwitch

FIRST = ModelSwitch(live=STARTER, running=[STARTER])


def stored_switch(kafka: Kafka) -> ModelSwitch | None:
    value = current_values(read_topic(kafka, topics.MODELS)).get(topics.SWITCH_KEY)
    if not value:
        return None
    check_format(f"Kafka at {kafka.address}", orjson.loads(value).get("format"))
    return ModelSwitch.model_validate_json(value)


def read_switch(kafka: Kafka) -> ModelSwitch:
    return stored_switch(kafka) or FIRST


def prepare_topics(kafka: Kafka) -> ModelSwitch:
    """Makes a new cluster ready, and leaves a used one as it is."""
    kafka.ensure_topics(topics.UNVERSIONED)
    switch = read_switch(kafka)
    kafka.ensure_topics([topics.ARTICLES, *map(topics.embeddings, switch.running)])
    return switch
