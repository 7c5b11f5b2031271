"""The record in `models` that says which version is live."""

from infra.kafka.cluster import Kafka
from infra.kafka.reading import current_values, read_topic
from infra.kafka.records import Output
from schemas import topics
from schemas.records import STARTER, ModelSwitch

FIRST = ModelSwitch(live=STARTER, running=[STARTER])


def read_switch(kafka: Kafka) -> ModelSwitch:
    value = current_values(read_topic(kafka, topics.MODELS)).get(topics.SWITCH_KEY)
    return ModelSwitch.model_validate_json(value) if value else FIRST


def write_switch(kafka: Kafka, switch: ModelSwitch) -> None:
    """Each version's topic exists before the record names it."""
    kafka.ensure_topics([*topics.UNVERSIONED, *map(topics.embeddings, switch.running)])
    kafka.publish([Output(topics.MODELS, topics.SWITCH_KEY, switch.model_dump_json().encode())])


def prepare_topics(kafka: Kafka) -> ModelSwitch:
    """Makes a new cluster ready, and leaves a used one as it is."""
    kafka.ensure_topics(topics.UNVERSIONED)
    if not any(kafka.end_offsets(topics.MODELS).values()):
        write_switch(kafka, FIRST)
    switch = read_switch(kafka)
    kafka.ensure_topics([topics.ARTICLES, *map(topics.embeddings, switch.running)])
    return switch
