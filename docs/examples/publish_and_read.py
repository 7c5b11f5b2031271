"""Publishes an article, then reads its embedding from the topic, Milvus and the lake, with stock clients.

Usage: python publish_and_read.py ARTICLE_ID PHOTO_URL
"""

import json
import subprocess
import sys
import time
import uuid

import pyarrow
from confluent_kafka import Consumer, Producer
from deltalake import DeltaTable
from pymilvus import MilvusClient

article_id, photo_url = sys.argv[1:]
system = json.loads(subprocess.check_output(["fashiondna", "status", "--json"]))
version = system["live_model"]

producer = Producer({"bootstrap.servers": system["kafka"]})
event = {"article_id": article_id, "images": [photo_url], "attributes": {"colour": "red"}}
producer.produce("fashiondna.onboarding", json.dumps(event))
producer.flush()

consumer = Consumer(
    {
        "bootstrap.servers": system["kafka"],
        "group.id": f"example-{uuid.uuid4()}",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
        "isolation.level": "read_committed",
    }
)
consumer.subscribe([f"fashiondna.embeddings.{version}"])
milvus = MilvusClient(system["milvus"])


def from_topic():
    for message in consumer.consume(1000, timeout=0.2):
        if message.key() == article_id.encode() and message.value():  # no value: a withdrawal
            return json.loads(message.value())
    return None


def from_milvus():
    rows = milvus.get("articles", ids=[article_id], output_fields=["embedding"])
    return rows[0] if rows else None


def from_lake():
    quoted = article_id.replace("'", "''")
    mine = f"model_version = '{version}' AND article_id = '{quoted}'"
    rows = pyarrow.table(DeltaTable(f"{system['lake']}/embeddings").scan(predicate=mine)).to_pylist()
    return rows[0] if rows else None


embeddings = {}
deadline = time.monotonic() + 60
for read in (from_topic, from_milvus, from_lake):
    while not (record := read()):
        if time.monotonic() > deadline:
            sys.exit("No embedding came. `fashiondna dead-letters list` may say why.")
        time.sleep(0.1)
    embeddings[read.__name__] = [float(number) for number in record["embedding"]]
consumer.close()
print(json.dumps(embeddings))
