"""The catalogue as it stands, from the `articles` topic."""

from collections.abc import Iterator

from infra.diskmap import DiskMap
from infra.kafka.cluster import Kafka
from infra.kafka.reading import read_topic
from schemas import topics
from schemas.records import Article


def onboarded_articles(kafka: Kafka) -> Iterator[Article]:
    """In order of id, with the withdrawn ones left out."""
    latest = DiskMap()
    latest.update((record.key, record.text) for record in read_topic(kafka, topics.ARTICLES))
    return (Article.model_validate_json(text) for text in latest.values() if text)
