"""Keeps a copy of the live version's embeddings, through promotions and rollbacks.

Usage: python follow_the_switch.py BROKER
"""

import json
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

config = {"bootstrap.servers": sys.argv[1], "group.id": "example", "enable.auto.commit": False}
switches, embeddings = Consumer(config), Consumer(config)


def read_from_the_start(consumer, topic):
    partitions = consumer.list_topics(topic).topics[topic].partitions
    consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in partitions])


read_from_the_start(switches, "fashiondna.models")
live, vectors = None, {}
while True:
    changes = [message for message in switches.consume(1000, timeout=0.1) if not message.error()]
    if changes and (version := json.loads(changes[-1].value())["live"]) != live:
        live, vectors = version, {}  # never mix two versions
        read_from_the_start(embeddings, f"fashiondna.embeddings.{live}")
    for message in embeddings.consume(1000, timeout=0.1):
        if message.error():
            continue
        if message.value() is None:
            vectors.pop(message.key(), None)
        else:
            vectors[message.key()] = json.loads(message.value())["embedding"]
        print(live, len(vectors), flush=True)
